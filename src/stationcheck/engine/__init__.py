"""Plans, schedules, records and judges cases. It knows no protocol."""
