"""Every call of the library, and the structs that the calls take."""

from ascend_sim.adv.activations import *
from ascend_sim.adv.filters import *
from ascend_sim.adv.flash_softmax import *
from ascend_sim.adv.maths import *
from ascend_sim.adv.norm_gradients import *
from ascend_sim.adv.norm_rows import *
from ascend_sim.adv.norms import *
from ascend_sim.adv.philox import *
from ascend_sim.adv.progression import *
from ascend_sim.adv.quantisation import *
from ascend_sim.adv.reductions import *
from ascend_sim.adv.register_maths import *
from ascend_sim.adv.shaping import *
from ascend_sim.adv.softmax import *
from ascend_sim.adv.softmax_rows import *
from ascend_sim.adv.sorting import *
from ascend_sim.adv.special import *
from ascend_sim.adv.transposes import *
from ascend_sim.adv.trigonometry import *
from ascend_sim.adv.welford import *
