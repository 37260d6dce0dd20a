"""What people read: summaries, step traces, plots and the HTML page."""
