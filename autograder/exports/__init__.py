"""From grades to the files that other systems take."""
