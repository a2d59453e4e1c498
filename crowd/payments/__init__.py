"""What each person is owed and has been paid."""
