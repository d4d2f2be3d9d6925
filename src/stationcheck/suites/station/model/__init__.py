"""One model of the world for each case: events in, findings out. It accuses only on proof."""
