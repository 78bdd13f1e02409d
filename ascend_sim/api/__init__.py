"""The Python calls that run operators. A *call* gathers a scenario from arrays and keywords."""

from ascend_sim.api.attending import attention
from ascend_sim.api.batch import batch_matmul
from ascend_sim.api.grouped import grouped_matmul
from ascend_sim.api.plain import matmul
from ascend_sim.api.quantising import MxComparison, compare_mx, dequantize_mx, quant_words, quantize_mx
from ascend_sim.api.scenarios import run
