# %% [markdown]
# # Means

# %%
from pathlib import Path

from autograder.harness.live import check

# %%
### BEGIN SOLUTION
numbers = [float(word) for word in Path("numbers.txt").read_text().split()]
### END SOLUTION

# %%
check("load")


# %%
def mean(values):
    """The arithmetic mean."""
    ### BEGIN SOLUTION
    return sum(values) / len(values)
    ### END SOLUTION


# %%
check("mean")

# %%
### BEGIN SOLUTION
middle = mean(numbers)
centred = [number - middle for number in numbers]
### END SOLUTION

# %%
check("centre")
