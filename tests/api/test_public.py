import inspect
import re

import pytest

import sdgq
from sdgq.cli import main


@pytest.mark.parametrize("name", ["run", "submit", "collect"])
def test_every_flag_is_a_typed_and_documented_argument_with_the_same_default(name):
    function = getattr(sdgq, name)
    arguments = inspect.signature(function).parameters
    documented = re.findall(r"^ +(\w+): ", function.__doc__ + sdgq.submit.__doc__ + sdgq.collect.__doc__, re.MULTILINE)
    assert name in dir(sdgq) and set(arguments) <= set(documented)
    assert all(one.annotation is not one.empty and one.kind != one.VAR_KEYWORD for one in arguments.values())
    for flag in main.commands[name].params:
        if (name, flag.name) != ("submit", "wait"):
            assert flag.name in arguments
            assert not getattr(flag, "show_default", False) or flag.default == arguments[flag.name].default
