"""Runs once before any student code, so that every submission finds its libraries ready."""

import dataclasses

import numpy
import regex

regex.findall(r"\p{L}+", "Ready")
numpy.tanh(numpy.random.RandomState(0).normal(size=(2, 2)) @ numpy.ones(2)).var()
numpy.random.default_rng(0).choice(2, p=[0.5, 0.5])
