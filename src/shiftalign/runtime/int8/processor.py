"""Find which of our int8 products this processor can run."""

import platform
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shiftalign.runtime.int8.product import Product


def compile_product() -> "Product | None":
    """Compile the product that suits this processor, or return None if none can run.

    That is so on ARM, in the light install, which has no LLVM, and where a system forbids it.
    """
    if platform.machine().lower() not in ("x86_64", "amd64") or sys.maxsize < 2**32:
        return None
    try:
        from llvmlite import binding

        binding.check_jit_execution()
        features = binding.get_host_cpu_features()
    except (ImportError, OSError, RuntimeError):
        return None
    from shiftalign.runtime.int8.avx2 import Avx2Product
    from shiftalign.runtime.int8.vnni import VnniProduct

    for product in VnniProduct, Avx2Product:
        if all(map(features.get, product.features)):
            return product()
    return None
