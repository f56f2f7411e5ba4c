"""Write sample/: synthetic Persian classified ads, with no text from Divar."""

import csv
import random
from pathlib import Path


def phrases(text: str) -> list[str]:
    """Split a list at its Persian commas, and turn each _ into a zero-width non-joiner.

    That character is invisible in an editor, so this file has _ in its place.
    """
    return [each.strip().replace("_", "\u200c") for each in text.split("،")]


TRAIN = {
    "businesses": 130,
    "electronic-devices": 230,
    "for-the-home": 350,
    "leisure-hobbies": 150,
    "personal": 190,
    "vehicles": 250,
}
HELD_OUT = dict.fromkeys(TRAIN, 50)
GOODS = {
    "businesses": "ویترین مغازه، دستگاه جوش، ترازو، قفسه فروشگاهی، فر پیتزا، کمپرسور، پیشخوان",
    "electronic-devices": "گوشی سامسونگ، لپ_تاپ، تبلت، تلویزیون، دوربین عکاسی، مودم، گوشی آیفون",
    "for-the-home": "مبل راحتی، فرش، یخچال، میز ناهارخوری، اجاق گاز، تخت_خواب، لوستر، پرده، کمد",
    "leisure-hobbies": "دوچرخه، گیتار، کتاب رمان، قناری، چادر مسافرتی، تردمیل، آکواریوم",
    "personal": "مانتو، کفش چرم، ساعت مچی، لباس مجلسی، کیف دستی، کت و شلوار، عطر، کالسکه",
    "vehicles": "پراید، پژو پارس، سمند، موتور هوندا، وانت نیسان، رینگ و لاستیک، تیبا",
}
TRAITS = {
    "businesses": "صنعتی، سه_فاز، کارگاهی",
    "electronic-devices": "هوشمند، لمسی، بی_سیم",
    "for-the-home": "سلطنتی، گردویی، جهیزیه",
    "leisure-hobbies": "حرفه_ای، کمیاب، آموزشی",
    "personal": "زنانه، مردانه، بچگانه",
    "vehicles": "دوگانه_سوز، انژکتوری، صفر",
}
DETAILS = {
    "businesses": """به علت تغییر شغل، مناسب رستوران و کافه، با برق سه_فاز کار می_کند،
        برای تولید انبوه، همراه با تجهیزات کارگاه، مغازه را جمع کرده_ام""",
    "electronic-devices": """حافظه {n} گیگ، همراه با شارژر و کابل، باتری خوب نگه می_دارد،
        صفحه_نمایش خش ندارد، هنوز گارانتی دارد، نرم_افزارها نصب شده_اند""",
    "for-the-home": """به علت اسباب_کشی، از چوب راش، مناسب آشپزخانه و پذیرایی،
        تازه شسته شده است، برای آپارتمان ما بزرگ است، عرض {n} سانتی_متر""",
    "leisure-hobbies": """برای تمرین و سرگرمی، مناسب سفر و طبیعت، وقت ورزش ندارم،
        برای علاقه_مندان، از کلکسیون خودم، برای هنرجوی مبتدی""",
    "personal": """سایز {n}، یک بار در مهمانی پوشیده_ام، دوخت ترکیه،
        اندازه_ام نیست، پارچه نخی و لطیف، هدیه تولد بوده است""",
    "vehicles": """بیمه تا {n} ماه، کارکرد {n} هزار کیلومتر، بدون تصادف،
        سند تک_برگ، معاینه فنی دارد، گلگیر جلو رنگ شده""",
}
VAGUE = phrases("چند تکه وسیله، لوازم دست_دوم، جنس خارجی، حراج وسایل")
STATES = phrases("نو، در حد نو، سالم، تمیز، کارکرده، ارزان، سفید، مشکی، قرمز، اصل، مدل {n}")
REMARKS = phrases("""قیمت {n} هزار تومان، تخفیف جزئی می_دهم، فقط تماس بگیرید، تلفن $NUM،
    لطفاً پیامک ندهید، بازدید عصرها در تهران، ارسال به شهرستان با خریدار، معاوضه نمی_کنم،
    خیلی کم استفاده شده، عکس_ها واقعی هستند، به پول آن نیاز دارم، {n} ماه پیش خریده_ام،
    هیچ ایرادی ندارد، قیمت «توافقی» است، دنبال کیفیت هستید؟ این را ببینید، تحویل در کرج""")
STOP_WORDS = phrases("""و، در، به، از، که، این، آن، را، با، برای، تا، است، هست، نیست، بود، بوده،
    شد، شده، هم، یا، اما، اگر، هر، هیچ، یک، چند، من، ما، شما، او، خود، خودم، خیلی، فقط، هنوز،
    بدون، دارد، دارم، ندارد، هستند، می، ها، های، بر، نیز، چون، پس، روی""")
DIGITS = ["0123456789", "۰۱۲۳۴۵۶۷۸۹", "۰۱۲۳۴۵۶۷۸۹", "٠١٢٣٤٥٦٧٨٩"]
ARABIC = str.maketrans("یک", "يك")


def make_ad(label: str, rng: random.Random) -> tuple[str, str]:
    """Return the title and the description of an ad in this category."""

    def pick(table: dict[str, str], chance_of_any_category: float) -> str:
        category = label
        if rng.random() < chance_of_any_category:
            category = rng.choice(list(TRAIN))
        return rng.choice(phrases(table[category]))

    # Wrong labels, vague titles and details of other categories keep a classifier imperfect.
    if rng.random() < 0.1:
        label = rng.choice(list(TRAIN))
    goods = pick(GOODS, 0)
    title = [rng.choice(VAGUE) if rng.random() < 0.08 else goods]
    if rng.random() < 0.4:
        title.append(pick(TRAITS, 0.15))
    title.append(rng.choice(STATES))
    if rng.random() < 0.2:
        title.insert(0, rng.choice(["فروش", "فروش فوری"]))
    clauses = [pick(DETAILS, 0.15) for _ in range(rng.randint(1, 3))]
    clauses += rng.sample(REMARKS, rng.randint(1, 3))
    rng.shuffle(clauses)
    if rng.random() < 0.8:
        clauses.insert(0, f"{goods} {rng.choice(STATES)}")
    separator = rng.choice(["، ", "، ", ". ", ". ", "؛ ", " ", "\n"])
    desc = separator.join(dict.fromkeys(clauses)) + rng.choice(["", ".", ".", "!"])

    # Each seller's keyboard has its own digits and letter forms.
    keyboard = str.maketrans(DIGITS[0], rng.choice(DIGITS))
    if rng.random() < 0.15:
        keyboard |= ARABIC
    if rng.random() < 0.3:
        keyboard[ord("\u200c")] = ord(" ")

    def typed(text: str) -> str:
        return text.format(n=rng.choice([2, 4, 8, 12, 32, 40, 64, 90])).translate(keyboard)

    return typed(" ".join(title)), typed(desc)


def main() -> None:
    sample = Path(__file__).with_name("sample")
    sample.mkdir(exist_ok=True)
    rng = random.Random(0)
    seen: set[tuple[str, str]] = set()
    for name, sizes in {"trainset": TRAIN, "validationset": HELD_OUT, "hidden": HELD_OUT}.items():
        rows = []
        for label, size in sizes.items():
            for _ in range(size):
                ad = make_ad(label, rng)
                while ad in seen:
                    ad = make_ad(label, rng)
                seen.add(ad)
                rows.append((*ad, label))
        rng.shuffle(rows)
        with (sample / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([("title", "desc", "cat1"), *rows])
    (sample / "stopwords.txt").write_text("\n".join(STOP_WORDS) + "\n", "utf-8", newline="\n")


if __name__ == "__main__":
    main()
