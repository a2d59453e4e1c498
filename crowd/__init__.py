"""People: studies, arrival, consent, demographics, attention checks and completion."""
