"""32-bit floats throughout, einsum, a finite mask, and one pass for a text and for a step."""

import numpy as np
from weights import empty_cache

EPSILON = 1e-5
f32 = np.float32


def linear(x, w, b):
    return np.einsum("...i,io->...o", f32(x), f32(w)) + f32(b)


def softmax(x, axis=-1):
    shifted = f32(x) - f32(x).max(axis, keepdims=True)
    return np.exp(shifted - np.log(np.exp(shifted).sum(axis, keepdims=True)))


def attention(q, k, v):
    return multi_head_attention(q, k, v, heads=1)


def multi_head_attention(q, k, v, heads):
    q, k, v = (f32(a).reshape(len(a), heads, -1) for a in (q, k, v))
    scores = np.einsum("qhc,khc->hqk", q, k) * q.shape[-1] ** -0.5
    scores += f32(-1e9) * (1 - np.tri(len(q), len(k), len(k) - len(q), dtype=f32))
    return np.einsum("hqk,khc->qhc", softmax(scores), v).reshape(len(q), -1)


def self_attention(x, block):
    packed = np.hstack([block.w_q, block.w_k, block.w_v]), np.r_[block.b_q, block.b_k, block.b_v]
    mixed = multi_head_attention(*np.split(linear(x, *packed), 3, axis=-1), block.heads)
    return linear(mixed, block.w_o, block.b_o)


def layer_norm(x, gain, bias, eps=EPSILON):
    centred = f32(x) - f32(x).mean(-1)[..., None]
    return centred * ((centred**2).mean(-1)[..., None] + eps) ** -0.5 * f32(gain) + f32(bias)


def gelu(x):
    x = f32(x)
    return x / (1 + np.exp(-2 * (2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x)))


def feed_forward(x, block):
    return linear(gelu(linear(x, block.w_up, block.b_up)), block.w_down, block.b_down)


def transformer_block(x, block):
    x = f32(x) + self_attention(layer_norm(x, block.gain_1, block.bias_1), block)
    return x + feed_forward(layer_norm(x, block.gain_2, block.bias_2), block)


def run(ids, model, cache):
    places = len(cache[0][0]) + np.arange(len(ids))
    x, grown = f32(model.token_embeddings.take(ids, 0) + model.position_embeddings[places]), ()
    for b, (k, v) in zip(model.blocks, cache):
        h = layer_norm(x, b.gain_1, b.bias_1)
        k, v = np.r_[f32(k), linear(h, b.w_k, b.b_k)], np.r_[f32(v), linear(h, b.w_v, b.b_v)]
        x += linear(multi_head_attention(linear(h, b.w_q, b.b_q), k, v, b.heads), b.w_o, b.b_o)
        x += feed_forward(layer_norm(x, b.gain_2, b.bias_2), b)
        grown += ((k, v),)
    x = layer_norm(x, model.final_gain, model.final_bias)
    return np.einsum("nd,vd->nv", x, f32(model.token_embeddings)), grown


def forward(ids, model):
    return run(ids, model, empty_cache(model))[0]


def forward_step(token, model, cache):
    logits, cache = run([token], model, cache)
    return logits[-1], cache
