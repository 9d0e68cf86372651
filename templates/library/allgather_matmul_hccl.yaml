example:
  left_out: it is built by CANN's msopgen and communicates through HCCL, and the simulator has neither
