"""XGRIDS' LCC and LCC2. Data Organization Format originated from XGRIDS."""
