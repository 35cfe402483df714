"""The studies: functions from data and settings to streams of plain results."""
