example:
  left_out: its kernel includes sources that come only with CANN
