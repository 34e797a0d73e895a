"""Send a stepper the requests that its frontend would send."""

from uuid import uuid4


def get_status(stepper):
    return stepper._channel.status


def get_frontend_state(stepper):
    return stepper.get_snapshot()["run"]


def send_request(stepper, action, **fields):
    request = {
        "action": action,
        "id": uuid4().hex,
        "clientId": "test",
        "runId": get_status(stepper)["runId"],
        "step": stepper.step,
        "large": stepper.large,
        "k": None,
    }
    stepper._channel._handle_custom_msg(request | fields, [])


def change_setting(stepper, label, value):
    send_request(stepper, "set", label=label, value=value)
