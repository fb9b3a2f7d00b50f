import re
import signal

import httpx

from tests.harness.machine import Server
from tests.harness.processes import is_alive
from wordkiln.cli.demo.commands import _IN_CHINESE, _IN_ENGLISH, choose_questions
from wordkiln.service.processes import command


def test_the_demo_needs_no_corpus_or_key_and_serves_until_ctrl_c(machine):
    demo = Server(
        command("wordkiln", "demo"),
        machine.folder / "demo.log",
        env=machine.environment(admin_key=None),
        cwd=machine.folder,
    )
    machine.callback(demo.close)
    demo.start().wait_until(lambda: "Serving until Ctrl-C" in demo.log, "the demo")

    assert re.search(r"^socket +.*\b(ssl|sockets|tcp|connection|datagram)\b", demo.log, re.M)
    near, far = map(float, re.findall(r"^wait until the thread .* (\S+)$", demo.log, re.M))
    assert near > far + 0.2
    assert re.search(r"^remove a temporary directory .*\n.*[Dd]irector.* tempfile ", demo.log, re.M)
    assert re.search(r"^add an attachment to the message +email", demo.log, re.M)
    assert str(machine.settings.admin_key_file) in demo.log
    invited = re.search(r"curl '(.+)'", demo.log)[1]
    assert len(httpx.get(invited, trust_env=False).json()["results"]) == 10

    children = demo.children()
    assert demo.stop(signal.SIGINT) == 0
    assert not any(map(is_alive, children))
    assert "Traceback" not in demo.log


def test_the_questions_are_in_the_language_of_the_commonest_words():
    assert choose_questions(["的", "在", "the", "年", "是"]) == _IN_CHINESE
    assert choose_questions(["the", "of", "的", "and"]) == _IN_ENGLISH
