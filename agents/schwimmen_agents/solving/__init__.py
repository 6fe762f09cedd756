"""Methods that choose moves by looking ahead: ranges, search, the exact best response, and CFR."""
