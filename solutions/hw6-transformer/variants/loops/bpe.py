"""Lists for tuples, no Counter, and every merge tried in turn."""

import regex

CHUNK = regex.compile(r"'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+")


def split_into_chunks(text):
    return CHUNK.findall(text)


def single_bytes(chunk):
    return tuple(bytes([byte]) for byte in chunk.encode("utf-8"))


def make_vocabulary(merges):
    return [bytes([number]) for number in range(256)] + [left + right for left, right in merges]


def count_pairs(chunks):
    table = {}
    for word in chunks:
        for i in range(1, len(word)):
            key = (word[i - 1], word[i])
            table[key] = table.get(key, 0) + chunks[word]
    return table


def merge_pair(tokens, pair):
    out = list(tokens)
    at = 0
    while at < len(out) - 1:
        if out[at] == pair[0] and out[at + 1] == pair[1]:
            out[at : at + 2] = [pair[0] + pair[1]]
        at += 1
    return out


def train_bpe(text, num_merges):
    words = [single_bytes(chunk) for chunk in split_into_chunks(text)]
    learnt = []
    while len(learnt) < num_merges:
        seen = {}
        for word in words:
            seen[tuple(word)] = seen.get(tuple(word), 0) + 1
        winner, most = None, 0
        for pair, count in sorted(count_pairs(seen).items()):
            if count > most:
                winner, most = pair, count
        if winner is None:
            return learnt
        learnt.append(list(winner))
        words = [merge_pair(word, winner) for word in words]
    return learnt


class Tokenizer:
    def __init__(self, merges, vocabulary=None):
        self.merges = merges
        self.tokens = vocabulary or make_vocabulary(merges)

    def tokenize(self, text):
        everything = []
        for chunk in split_into_chunks(text):
            word = single_bytes(chunk)
            for merge in self.merges:
                word = merge_pair(word, merge)
            everything += word
        return everything

    def encode(self, text):
        return [self.tokens.index(token) for token in self.tokenize(text)]

    def decode(self, ids):
        data = bytearray()
        for i in ids:
            data += self.tokens[i]
        return str(data, "utf8", "replace")
