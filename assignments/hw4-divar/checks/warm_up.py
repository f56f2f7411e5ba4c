"""Runs once before any student code, so that every submission finds its libraries ready."""

import io
import sys

import numpy
import numpy.random
import pandas
import scipy.sparse
import tqdm
import tqdm.auto

from autograder.harness.inert import Inert, silence

silence("matplotlib", "seaborn", "google", "wordcloud")
for frame in pandas.DataFrame, pandas.Series:
    frame.plot = frame.hist = Inert()
for name in "notebook", "autonotebook":  # their progress bars need a browser
    sys.modules["tqdm." + name] = tqdm.std
    setattr(tqdm, name, tqdm.std)
tqdm.tqdm_notebook, tqdm.tnrange = tqdm.tqdm, tqdm.trange
tqdm.std.tqdm_notebook = tqdm.tqdm
pandas.read_csv(io.StringIO("a,b\nx,1")).a.value_counts()  # pandas imports much on first use
