from collections import Counter


def test_simulated_people_go_through_both_arms_over_http(installation):
    (installation.folder / "short.toml").write_text("experiment.stimuli_per_person = 4")
    design = ("--design", "image-search", "--file", "short.toml", "--pilot")
    installation.run("study", "create", "pilot", *design)
    printed = installation.run("simulate", "pilot", "--people", 10, "--concurrency", 10)
    assert "9 finished, 1 dropped out" in printed
    participants = installation.export("pilot", "participants")
    assert sorted(Counter(row["arm"] for row in participants).values()) in ([5, 5], [4, 6])
    trials = installation.export("pilot", "trials")
    for person in (row for row in participants if row["status"] == "finished"):
        own = [row for row in trials if row["participant"] == person["participant"]]
        assert len({row["stimulus"] for row in own}) == len(own) == 4
    assert {(row["simulated"], row["pilot"]) for row in trials} == {("true", "true")}


def test_simulated_people_fail_a_check_among_the_questions(installation):
    installation.run("study", "create", "pilot", "--design", "job-advert", "--pilot")
    printed = installation.run("simulate", "pilot", "--people", 9, "--fail-rate", 0.34)
    assert "5 finished, 3 failed the check, 1 dropped out" in printed
    statuses = Counter(row["status"] for row in installation.export("pilot", "participants"))
    left = statuses.pop("started", 0) + statuses.pop("dropped_out", 0)  # By how long it all took.
    assert (statuses, left) == ({"finished": 5, "failed_check": 3}, 1)
