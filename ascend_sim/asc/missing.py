"""pyasc's names that have no model here. They can be imported, and stop a kernel at the line that uses them."""

from typing import NoReturn

from ascend_sim.lang.faults import unsupported

NOT_SIMULATED = {
    "Images": "load_image_to_local LoadImageToLocalParams",
    "Tensor lists": "TensorDesc ListTensorDesc",
    "Debugging": "get_program_counter get_arch_version check_local_memory_ia CheckLocalMemoryIAParam",
    "The compiler itself": "inline void CodegenOptions CompileOptions LaunchOptions",
}
NAMES = frozenset(name for names in NOT_SIMULATED.values() for name in names.split())


class Missing:
    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, *_: object, **__: object) -> NoReturn:
        unsupported(self._name)

    def __getattr__(self, member: str) -> "Missing":
        if member.startswith("_"):
            raise AttributeError(member)
        return Missing(f"{self._name}.{member}")
