import json


def test_radar_cases_state_their_error_beside_their_rate(imform, device):
    arguments = ["--quick", "--repeats", 1, "--threads", 1, "--device", device, "--case", "sar"]
    cases = {
        c["name"]: c for c in json.loads(imform("bench", "--json", *arguments).stdout)["cases"]
    }
    for name, accuracy in [
        ("sar/far/look-45", 70),
        ("sar/far/700km", 70),
        ("sar/far/95dB", 95),
        ("sar/far/heights", 70),
        ("sar/far/samples", 45),
        ("sar/near/grid", 70),
        ("sar/near/list", 70),
    ]:
        assert -160 < cases[name]["error"] <= -accuracy, name
        assert cases[name]["device"] == device
    assert {"sar/far/textbook", "sar/near/textbook"} <= cases.keys()


def test_cases_are_listed_and_a_wrong_one_is_refused(imform):
    assert "sar/near/list" in imform("bench", "--list").stdout.split()
    assert "--list" in imform("bench", "--device", "cpu", "--case", "radar", status=2).stderr
