int pinned_fmt();
