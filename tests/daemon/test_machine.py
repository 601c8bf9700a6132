"""The stack of activities, and the loop's guard against its interfaces."""

from daemon.config.file import ConfigFile
from daemon.core.activity import Activity
from daemon.core.commands.parsing import read_request
from daemon.core.events import EventBus, Listener
from daemon.core.loop import Loop
from daemon.core.machine import ModeMachine
from daemon.wiring import ACTIVITIES, settings_of
from tests.rig.robot import CARDS


def test_an_action_runs_a_task_and_goes_on_and_only_running_activities_get_commands():
    calls, made = [], {}

    class Recorded(Activity):
        def enter(self, now):
            made[self.mode] = self
            calls.append(f"enter {self.mode}")

        def handle(self, command, now):
            return {"by": self.mode} if command == self.mode else None

        def leave(self, suspended=False):
            calls.append(f"{'suspend' if suspended else 'leave'} {self.mode}")

    machine = ModeMachine(Recorded, EventBus())
    machine.switch("perform", None, 0)
    machine.push(Recorded(), 0)
    assert machine.handle("perform", 0) == {"by": "perform"}
    calls.clear()
    machine.switch("execute", "fetch", 0, keep_action=True)
    assert (machine.state.before, machine.handle("perform", 0)) == ("perform", None)
    made["execute"].finished = True
    machine.tick(0)
    assert calls == ["suspend None", "suspend perform", "enter execute", "leave execute", "enter perform", "enter None"]
    machine.switch("execute", "fetch", 0, keep_action=True)
    calls.clear()
    machine.switch("stopped", None, 0)
    assert calls == ["leave execute", "leave None", "leave perform", "enter stopped"]


def test_an_interface_that_fails_is_named_and_the_loop_goes_on(tmp_path, cleanup):
    class Broken(Listener):
        def on_status(self, view):
            raise KeyError("oops")

    loop = cleanup(Loop(settings_of(ConfigFile(tmp_path / "otp.toml", CARDS)), ACTIVITIES))
    loop.events.listeners.append(Broken())
    loop.post(lambda: 1 / 0)
    answer = loop.ask(read_request("mode", b"observe"))
    loop.run(until=answer.done)
    loop.refresh()
    assert answer.result()["mode"] == "observe" and "oops" in loop.view.status["health"]["interface"]
