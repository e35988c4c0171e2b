"""What plugins implement, and the data that they exchange with the harness."""
