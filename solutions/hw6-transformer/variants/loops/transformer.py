"""A loop for every row and head, and no mask: a query is only given the keys that it may see."""

import math

import numpy as np

EPSILON = 1e-5


def softmax(x):
    if x.ndim > 1:
        return np.array([softmax(part) for part in x])
    top = max(x)
    exps = [math.exp(score - top) for score in x]
    return np.array(exps) / sum(exps)


def attention(q, k, v):
    out = np.zeros(q.shape)
    for i in range(len(q)):
        visible = len(k) - len(q) + i + 1
        scores = [np.dot(q[i], k[j]) / np.sqrt(len(q[i])) for j in range(visible)]
        for j, weight in enumerate(softmax(np.array(scores))):
            out[i] += weight * v[j]
    return out


def multi_head_attention(q, k, v, heads):
    size = q.shape[1] // heads
    out = np.zeros(q.shape)
    for h in range(heads):
        columns = slice(h * size, (h + 1) * size)
        out[:, columns] = attention(q[:, columns], k[:, columns], v[:, columns])
    return out


def self_attention(x, block):
    queries = np.dot(x, block.w_q) + block.b_q
    keys = np.dot(x, block.w_k) + block.b_k
    values = np.dot(x, block.w_v) + block.b_v
    return np.dot(multi_head_attention(queries, keys, values, block.heads), block.w_o) + block.b_o


def layer_norm(x, gain, bias):
    rows = []
    for row in x:
        centred = row - sum(row) / len(row)
        rows.append(centred / math.sqrt(sum(centred**2) / len(row) + EPSILON) * gain + bias)
    return np.array(rows)


def gelu(x):
    def one(z):
        return z / 2 * (1 + math.tanh(0.79788 * (z + 0.044715 * z * z * z)))

    return np.vectorize(one)(x)


def feed_forward(x, block):
    hidden = [gelu(np.dot(row, block.w_up) + block.b_up) for row in x]
    return np.array([np.dot(row, block.w_down) + block.b_down for row in hidden])


def transformer_block(x, block):
    y = x.copy()
    y += self_attention(layer_norm(y, block.gain_1, block.bias_1), block)
    y += feed_forward(layer_norm(y, block.gain_2, block.bias_2), block)
    return y


def forward(ids, model):
    rows = [model.token_embeddings[t] + model.position_embeddings[i] for i, t in enumerate(ids)]
    h = np.array(rows)
    for i in range(len(model.blocks)):
        h = transformer_block(h, model.blocks[i])
    h = layer_norm(h, model.final_gain, model.final_bias)
    return [[float(np.dot(row, word)) for word in model.token_embeddings] for row in h]


def forward_step(token, model, cache):
    t = cache[0][0].shape[0]
    h = (model.token_embeddings[token] + model.position_embeddings[t]).reshape(1, -1)
    longer = []
    for i, b in enumerate(model.blocks):
        a = layer_norm(h, b.gain_1, b.bias_1)
        k = np.append(cache[i][0], a.dot(b.w_k) + b.b_k, axis=0)
        v = np.append(cache[i][1], a.dot(b.w_v) + b.b_v, axis=0)
        longer.append([k, v])
        h += multi_head_attention(a.dot(b.w_q) + b.b_q, k, v, b.heads).dot(b.w_o) + b.b_o
        h += feed_forward(layer_norm(h, b.gain_2, b.bias_2), b)
    h = layer_norm(h, model.final_gain, model.final_bias)
    return [h.dot(model.token_embeddings.T).ravel(), longer]
