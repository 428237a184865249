"""What belongs to no one feature: the Object menu, the data panel and the preferences."""
