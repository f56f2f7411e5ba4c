// Finds people by name or id, for the `search_box` macro.
// The box hides each element inside its target whose `data-search` lacks a word that was typed.
(() => {
  // Letters that keyboards and class lists write in more than one way, and that Unicode keeps apart.
  const SAME_LETTER = {
    "ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th",
    "ı": "i", "ħ": "h", "ə": "e", "ς": "σ",
    "\u064a": "\u06cc", "\u0649": "\u06cc", "\u06d2": "\u06cc", // yeh
    "\u0643": "\u06a9", "\u06aa": "\u06a9", // kaf
    "\u0629": "\u0647", "\u06d5": "\u0647", "\u06c1": "\u0647", "\u06be": "\u0647", // heh
    "\u0671": "\u0627", // alef
  };
  const SPELLED_OUT = {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"};
  // Accents, invisible characters, the Arabic stretch and lone hamza, and apostrophes.
  const IGNORED = /[\p{M}\p{Cf}\u0640\u0621'’`ʻʼ]/gu;
  const ARABIC_DIGIT = /[\u0660-\u0669\u06f0-\u06f9]/g;

  // In both ranges of digits, the last hexadecimal place of the code is the digit's value.
  const digitValue = digit => digit.charCodeAt(0) % 16;
  const replaceLetters = (text, table) => [...text].map(letter => table[letter] ?? letter).join("");

  function words(text) {
    const plain = text.normalize("NFKD").toLowerCase().replace(IGNORED, "");
    const withDigits = plain.replace(ARABIC_DIGIT, digitValue);
    return replaceLetters(withDigits, SAME_LETTER).match(/[\p{L}\p{N}]+/gu) ?? [];
  }

  // Spaces are dropped, so "Mary Ann" is found by "Maryann". Müller is found by Mueller too.
  function searchText(text) {
    const spelledOut = replaceLetters(text.normalize("NFC").toLowerCase(), SPELLED_OUT);
    const names = `${text}\n${spelledOut}`.split("\n");
    return names.map(name => words(name).join("")).join(" ");
  }

  const searchTexts = new WeakMap();

  function filter(box) {
    const wanted = words(box.value);
    const rows = [...document.querySelectorAll(`#${box.dataset.searches} [data-search]`)];
    for (const row of rows) {
      if (wanted.length && !searchTexts.has(row)) searchTexts.set(row, searchText(row.dataset.search));
      row.hidden = !wanted.every(word => searchTexts.get(row).includes(word));
    }
    const count = rows.filter(row => !row.hidden).length;
    box.nextElementSibling.textContent = wanted.length ? `${count} of ${rows.length}` : "";
  }

  // The text is kept in the browser's history, so that Back brings back the same rows.
  document.addEventListener("input", ({target: box}) => {
    if (!box.matches("[data-searches]")) return;
    filter(box);
    history.replaceState({...history.state, [box.id]: box.value}, "");
  });
  addEventListener("pageshow", () => {
    for (const box of document.querySelectorAll("[data-searches]")) {
      box.value = history.state?.[box.id] ?? box.value;
      filter(box);
    }
  });
})();
