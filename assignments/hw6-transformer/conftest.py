"""Lets plain `pytest` run the public checks."""

from pathlib import Path

from autograder.harness.plugin import Plugin


def pytest_configure(config):
    config.pluginmanager.register(Plugin(Path(__file__).parent))
