"""Sets of values that are learnt from seeds. Call arguments and stdin texts are both made of them."""
