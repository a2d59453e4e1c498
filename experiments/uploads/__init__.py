"""Participants' images: from whatever they send to the coders who check them."""
