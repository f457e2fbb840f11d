"""The kind of flow that binloom's are: however it is called, Prefect is told no row, cell or password."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from prefect import Flow, State
from prefect.context import FlowRunContext, TaskRunContext
from prefect.exceptions import ParameterBindError

from binloom.errors import BinloomError, is_interruption
from binloom.flows.runtime.connection import connected
from binloom.flows.runtime.parameters import refuse_misplaced, shown
from binloom.flows.runtime.schema import guarded_signature, refuse_undeployable, takes_text
from binloom.flows.runtime.temporary_server import has_server
from binloom.privacy import masked_message


class BinloomFlow[**P, R](Flow[P, R]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        is_plain = not (
            _in_run() or kwargs.keys() & {"return_state", "wait_for"} or self.retries or self.timeout_seconds
        )
        if is_plain and not self.fn.needs_server(**kwargs) and not has_server():  # type: ignore[attr-defined]
            return self.fn(*args, **kwargs)
        with connected():
            try:
                outcome = super().__call__(*args, **kwargs)
            except BinloomError as error:
                failure = _for_caller(error)
            except ParameterBindError as error:  # its later lines list the arguments
                failure = ParameterBindError(str(error).splitlines()[0])
            else:
                if isinstance(outcome, State) and outcome.is_failed():
                    raised = outcome.result(raise_on_failure=False, _sync=True)  # type: ignore[call-overload]
                    return outcome.model_copy(update={"data": _for_caller(raised)})
                return outcome
            raise failure

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return {name: shown(name, value) for name, value in parameters.items()}

    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """The settings model validates them. Prefect would log them all if one were wrong."""
        return parameters

    def with_options(self, **options: Any) -> Flow[P, R]:
        changed = super().with_options(**options)
        changed.__class__ = type(self)  # Prefect makes a plain Flow
        return changed

    def to_deployment(self, *args: Any, **options: Any) -> Any:
        refuse_undeployable(options)
        return super().to_deployment(*args, **options)

    async def ato_deployment(self, *args: Any, **options: Any) -> Any:
        refuse_undeployable(options)
        return await super().ato_deployment(*args, **options)


def binloom_flow[**P, R](function: Callable[P, R], needs_server: Callable[..., bool] = lambda **_: True) -> Flow[P, R]:
    """Make a flow. A worker never uses `__call__`, so what must hold for every run is in the flow's function.

    Where no server is configured, a call starts a temporary one only if its keywords say that it `needs_server`.
    """

    @wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> R:
        return _run(function, inspect.signature(function).bind(*args, **kwargs))

    guarded.__signature__ = guarded_signature(function)  # type: ignore[attr-defined]
    guarded.needs_server = needs_server  # type: ignore[attr-defined]
    return BinloomFlow(guarded, name=f"binloom-{function.__name__}", validate_parameters=False, persist_result=False)


def _run[R](function: Callable[..., R], call: inspect.BoundArguments) -> R:
    """Run a flow's function. Where Prefect would record its error, raise a masked one in its place."""
    for name, value in call.arguments.items():
        if type(value) is int and takes_text(call.signature.parameters[name]):
            call.arguments[name] = str(value)
    try:
        refuse_misplaced(call.arguments)
        return function(*call.args, **call.kwargs)
    except Exception as error:
        if is_interruption(error):
            raise KeyboardInterrupt from None
        if not _in_run():
            raise
        masked = (type(error) if isinstance(error, BinloomError) else BinloomError)(masked_message(error))
        masked.unmasked, masked.result = error, error.result if isinstance(error, BinloomError) else None
    raise masked  # out here, so that the whole error is not its context


def _for_caller(error: Any) -> Any:
    """The whole error, unless the caller is a user's own flow or task, whose errors Prefect records too."""
    return error if _in_run() else getattr(error, "unmasked", None) or error


def _in_run() -> bool:
    return bool(FlowRunContext.get() or TaskRunContext.get())
