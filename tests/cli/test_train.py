# SPDX-License-Identifier: BSD-2-Clause
import os
import pty
import random
import signal
import struct
import subprocess

import pytest

from host import files_of_at_most
from packets import SYN, TCP, UDP, ethernet, ipv4, tcp, udp, write_pcap
from scenes import customers, interleave, ntp_flood, queries, syn_flood

KINDS = ["tree", "forest", "boost"]
# For tests of other things, whose data is too poor for a model that is safe.
ANY_FPR = ("--max-fpr", "100%")

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def labelled(benign=None, attack=None):
    write_pcap("benign.pcap", customers(500) + queries(100) if benign is None else benign)
    write_pcap("attack.pcap", syn_flood(300) + ntp_flood(300) if attack is None else attack)
    return "--benign", "benign.pcap", "--attack", "attack.pcap", "-o", "model.bin"


def overlapping(count=3000):
    """Classes whose random lengths overlap, so that no model is perfect."""
    chance = random.Random(1)

    def frames(mean, sport):
        sizes = (int(chance.gauss(mean, 60)) for _ in range(count))
        return [ethernet(ipv4(UDP, udp(chance.randbytes(size), sport))) for size in sizes]

    return *labelled(frames(400, 53), frames(550, 123)), "--without", "l4.sport"


def classes(xdpml, frames):
    return [row["class"] for row in xdpml.rows("predict", "model.bin", write_pcap("new", frames))]


def model_bytes():
    with open("model.bin", "rb") as file:
        return file.read()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [3, 20, 600])
def test_new_packets_get_their_class(xdpml, kind, size):
    xdpml("train", "--model", kind, *labelled(customers(size), ntp_flood(size)))
    assert set(classes(xdpml, customers(3, seed=8))) == {"benign"}
    assert set(classes(xdpml, ntp_flood(50, seed=9))) == {"attack"}


@pytest.mark.parametrize("kind", KINDS)
def test_named_classes_with_benign_first(xdpml, kind):
    streams = {"syn": syn_flood, "ntp": ntp_flood, "Normal": customers}
    words = [w for n, s in streams.items() for w in ("--class", n, write_pcap(n, s(300)))]
    report = xdpml.json("train", "--model", kind, *words, "-o", "model.bin")
    assert report["classes"] == ["Normal", "syn", "ntp"]
    for name, stream in streams.items():
        assert set(classes(xdpml, stream(50, seed=9))) == {name}


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_the_same_bytes_on_any_threads(xdpml, kind):
    words = ("train", "--model", kind, "--leaves", 12, *overlapping(5000), "--max-fpr", "20%")
    models = []
    for options in ("--threads", 1), ("--threads", 5), ("--seed", 2):
        xdpml(*words, *options)
        models.append(model_bytes())
    assert models[0] == models[1] != models[2]


def test_port_and_ttl_do_not_decide_unless_asked(xdpml):
    report = xdpml.json("train", *labelled())
    assert not {"l4.dport", "ip.ttl"} & set(report["features"])
    assert set(classes(xdpml, customers(200, seed=5, port=80, ttl=49))) == {"benign"}

    done = xdpml("train", *labelled(), "--features", "ip.ttl,ip.tos,ip.df", "--without", "ip.df")
    assert "2 features" in done.stdout
    assert "suspiciously well: ip.ttl (100%)" in done.stderr
    assert set(classes(xdpml, customers(200, seed=5, ttl=49))) == {"attack"}


@pytest.mark.parametrize("kind", KINDS)
def test_values_that_no_capture_had_are_benign(xdpml, kind):
    words = labelled(customers(500), syn_flood(500))
    xdpml("train", "--model", kind, *words, "--features", "tcp.window")
    assert set(classes(xdpml, customers(50, window=1024))) == {"benign"}


def test_no_warning_without_a_giveaway(xdpml):
    assert xdpml("train", *overlapping(), "--max-fpr", "1%").stderr == ""


def test_one_benign_capture_is_held_out_by_time(xdpml):
    words = labelled(customers(400) + ntp_flood(100), interleave(ntp_flood(500), syn_flood(500)))
    held_out = xdpml.json("train", *words, "--allow-mixed", *ANY_FPR)["held_out"]
    assert held_out["model"] == held_out["tables"]
    assert (held_out["tables"]["rows"], held_out["tables"]["false_positives"]) == (300, 100)


def test_benign_captures_are_held_out_whole_and_then_learned(xdpml):
    def service(port):
        return [ethernet(ipv4(UDP, udp(bytes(440), port)))] * 100

    ports = range(10, 110, 10)
    benign = [write_pcap(f"{port}.pcap", service(port)) for port in ports]
    attack = write_pcap("attack.pcap", [f for p in range(5, 115, 10) for f in service(p)[:5]] * 5)
    words = ("--model", "tree", "--benign", *benign, "--attack", attack, "-o", "model.bin")
    assert xdpml.json("train", *words, *ANY_FPR)["held_out"]["tables"]["false_positives"] == 200
    assert set(classes(xdpml, [service(port)[0] for port in ports])) == {"benign"}
    assert "held_out" not in xdpml.json("train", *words, "--holdout", 0)


@pytest.mark.parametrize("kind", ["forest", "boost"])
def test_max_fpr_trades_recall(xdpml, kind):
    words = overlapping()
    recalls = []
    for limit in 0, 0.01, 0.2:
        report = xdpml.json("train", "--model", kind, *words, "--max-fpr", f"{limit:%}")
        assert limit / 2 <= report["held_out"]["tables"]["false_positive_rate"] <= limit
        assert xdpml.json("eval", "model.bin", *words[:4])["false_positive_rate"] <= limit
        recalls.append(report["held_out"]["tables"]["recall"])
    assert recalls[0] < recalls[1] < recalls[2]


def test_merged_and_malformed_are_left_out_and_jumbo_frames_kept(xdpml):
    def segment(size):
        return ethernet(ipv4(TCP, tcp(bytes(size))))

    def handshake(mss):
        return ethernet(ipv4(TCP, tcp(flags=SYN, options=struct.pack("!BBH", 2, 4, mss))))

    def left_out(*frames):
        report = xdpml.json("train", *labelled([*customers(50), *frames]))
        assert report["rows"] + sum(report["left_out"].values()) == 650 + len(frames)
        return report["left_out"]["merged"], report["left_out"]["malformed"]

    assert left_out(segment(2896), segment(30000), segment(10)[:40]) == (2, 1)
    assert left_out(handshake(1460), segment(2000)) == (1, 0)
    assert left_out(handshake(8960), segment(2000), segment(8960)) == (0, 0)
    assert left_out(segment(8960), segment(3000), ethernet(ipv4(UDP, udp(bytes(8000))))) == (0, 0)


def test_payload_cut_from_one_class_is_not_learned(xdpml):
    words = labelled([frame[:42] for frame in queries(300)], ntp_flood(300))
    assert "snap length cut 100% of the payloads of class benign" in xdpml("train", *words).stderr
    assert "payload.0" not in xdpml.json("train", *words)["features"]
    both = labelled([f[:42] for f in queries(300)], [f[:42] for f in ntp_flood(300)])
    assert "snap" not in xdpml("train", *both).stderr


@pytest.mark.parametrize("two_way", [False, True])
@pytest.mark.parametrize("ratio", [1, 10, 50])
def test_a_model_that_drops_customers_is_not_written(xdpml, ratio, two_way):
    theirs = customers(120, seed=7, window=29200, two_way=two_way)
    words = labelled(queries(500), interleave(theirs, syn_flood(120 * ratio)))
    message = xdpml.error("train", *words)
    assert ("two-way" in message) == two_way
    assert "would drop 100% of the 120 ordinary packets" in message
    assert "xdpml learn" in message
    assert "'dst host 192.0.2.2 and tcp[tcpflags] = 0x2'" in message
    assert not os.path.exists("model.bin")

    assert "would drop 100%" in xdpml("train", *words, "--allow-mixed").stderr
    assert set(classes(xdpml, theirs)) == {"attack"}


def test_the_victims_own_replies_are_noticed(xdpml):
    assert "300 are replies" in xdpml.error("train", *labelled(None, syn_flood(300, answered=True)))


@pytest.mark.parametrize("ratio", [1, 10, 50])
@pytest.mark.parametrize("ordinary", [customers, queries])
def test_customers_like_the_benign_ones_decide_the_refusal(xdpml, ordinary, ratio):
    theirs = ordinary(150, seed=7)
    words = labelled(ordinary(1000), interleave(theirs, ntp_flood(150 * ratio)))
    assert "looks mixed" in xdpml("train", *words, "--allow-mixed").stderr
    lost = classes(xdpml, theirs).count("attack") / len(theirs)
    assert set(classes(xdpml, ntp_flood(50, seed=9))) == {"attack"}
    assert ratio < 50 or not lost
    xdpml("train", *words, status=int(lost > 0.01))


def test_a_little_background_is_not_learned(xdpml):
    theirs = customers(20, seed=7, window=29200) + queries(30, seed=7)
    report = xdpml.json("train", *labelled(None, interleave(theirs, syn_flood(3000))))
    assert report["left_out"]["ordinary"] == 50
    assert set(classes(xdpml, theirs)) == {"benign"}


@pytest.mark.parametrize("kind", KINDS)
def test_public_floods_are_not_taken_for_mixed(xdpml, data, kind):
    benign, attack = sorted(data.glob("benign/i*")), sorted(data.glob("attack/*"))
    words = ("--benign", *benign, "--attack", *attack)
    done = xdpml("train", "--model", kind, *words, *ANY_FPR, "-o", "model.bin")
    assert "mixed" not in done.stderr


def test_a_sample_stands_for_a_long_capture(xdpml):
    words = labelled(attack=syn_flood(1000))
    with open("attack.pcap", "rb+") as file:
        file.write(file.read()[24:] * 1099)
    report = xdpml.json("train", *words, "--model", "tree", *ANY_FPR)
    assert (report["sampled"], report["rows"]) == (True, 1_100_600)
    assert report["held_out"]["tables"]["rows"] == pytest.approx(220_120, rel=0.01)


@pytest.mark.parametrize(
    ("benign", "attack", "options", "message"),
    [
        (None, [], [], "class attack hold no IP packets"),
        ([customers(1)[0][:40]], None, [], "1 are malformed"),
        (ntp_flood(9), ntp_flood(9), [], "no feature tells the classes apart"),
        (None, None, ["--features", "ip.tos"], "no feature tells the classes apart"),
        (None, None, ["--features", "ip.len", "--without", "ip.len"], "no features are left"),
        (None, None, ["--without", "ttl"], 'no feature "ttl"'),
        (None, None, ["--attack", "absent.pcap"], "absent.pcap: No such file"),
    ],
)
def test_useless_data_leaves_the_old_model(xdpml, tmp_path, benign, attack, options, message):
    (tmp_path / "model.bin").write_bytes(b"old")
    assert message in xdpml.error("train", *labelled(benign, attack), *options)
    assert model_bytes() == b"old"


def test_one_class_is_refused(xdpml):
    labelled()
    assert "two classes" in xdpml.error("train", "--benign", "benign.pcap", "-o", "model.bin")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model svn", "boost, forest, tree"),
        ("--model tree --trees 5", "no --trees"),
        ("--trees 1000000", "the limit is"),
        ("--holdout 95%", "the limit is"),
        ("--set some", "feature set"),
        ("--class dns", "dns has no FILE"),
        ("--label 3", "either captures"),
        ("-o ./attack.pcap", "both an input and the output"),
    ],
)
def test_wrong_usage(xdpml, options, message):
    assert message in xdpml.error("train", *labelled(), *options.split(), status=2)


def test_the_output_is_checked_before_any_input_is_read(xdpml):
    os.mkfifo("never")
    words = ("--benign", "never", "--attack", "never", "-o", "absent/model.bin")
    assert "absent/model.bin: No such file" in xdpml.error("train", *words, timeout=20)


def test_a_failed_write_leaves_the_old_model(xdpml, tmp_path):
    (tmp_path / "model.bin").write_bytes(b"old")
    assert "File too large" in xdpml.error("train", *labelled(), preexec_fn=files_of_at_most(100))
    assert model_bytes() == b"old"
    assert sorted(os.listdir()) == ["attack.pcap", "benign.pcap", "model.bin"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_terminal_shows_progress_and_stopping_leaves_the_old_model(xdpml, tmp_path, stop):
    (tmp_path / "model.bin").write_bytes(b"old")
    screen, terminal = pty.openpty()
    words = [xdpml.path, "train", *overlapping(), "--trees", "100000", "--holdout", "0"]
    with subprocess.Popen(words, stderr=terminal) as process, open(screen, "rb", 0) as shown:
        os.close(terminal)
        seen = b""
        while b"growing trees: 3 of 100000" not in seen:
            seen += shown.read(100)
        process.send_signal(stop)
        assert process.wait() == -stop
    assert model_bytes() == b"old"
    assert sorted(os.listdir()) == ["attack.pcap", "benign.pcap", "model.bin"]


@pytest.mark.parametrize("options", ["tree", "boost --trees 5 --holdout 0"])
def test_a_model_that_drops_benign_packets_is_tightened(xdpml, options):
    benign = interleave(customers(400), syn_flood(40, 7))
    words = (*labelled(benign, interleave(syn_flood(300), ntp_flood(300))), "--allow-mixed")
    words += ("--features", "tcp.window,ip.proto", "--model", *options.split())
    assert "tightened to 0.1" in xdpml("train", *words).stderr
    report = xdpml.json("eval", "model.bin", *words[:4])
    assert report["false_positive_rate"] == 0
    assert report["recall"] >= 0.5
    assert "tightened" not in xdpml("train", *words, "--max-fpr", "20%").stderr
    assert xdpml.json("eval", "model.bin", *words[:4])["recall"] == 1


@pytest.mark.parametrize("kind", ["tree", "knn"])
def test_a_model_that_cannot_be_made_safe_is_refused(xdpml, kind):
    words = (*labelled(customers(400) + syn_flood(8, 7), syn_flood(200)), "--model", kind)
    words += ("--features", "tcp.window,ip.proto")
    assert "accept more with --max-fpr" in xdpml.error("train", *words)
    assert not os.path.exists("model.bin")
    xdpml("train", *words, "--max-fpr", "20%")
    assert "tightened" not in xdpml("train", *labelled(customers(400))).stderr


def test_a_default_rate_that_catches_nothing_is_loosened_to_one_percent(xdpml):
    words = labelled(syn_flood(4, 7) + customers(900), syn_flood(200))
    options = ("--model", "bayes", "--features", "tcp.window,ip.proto")
    assert "catches nothing" in xdpml.error("train", *words, *options, "--max-fpr", "0.1%")
    xdpml("train", *words, *options)
    report = xdpml.json("eval", "model.bin", *words[:4])
    assert report["recall"] == 1 and report["false_positive_rate"] < 0.01


def test_recall_lost_to_the_second_fit_is_reported(xdpml):
    attack = interleave(syn_flood(100), ntp_flood(100))
    options = ("--model", "tree", "--features", "tcp.window,ip.proto", "--max-fpr", "0.1%")
    report = xdpml.json("train", *labelled(customers(900), attack), *options)
    assert "recall_as_written" not in report
    # These are not held out, so only the written model's threshold has to spare them.
    report = xdpml.json("train", *labelled(syn_flood(2, 7) + customers(900), attack), *options)
    assert report["held_out"]["tables"]["recall"] == 1
    assert report["recall_as_written"] == 0.5


def test_no_class_of_packets_is_named_malformed(xdpml):
    labelled()
    words = ("--benign", "benign.pcap", "--class", "malformed", "attack.pcap", "-o", "model.bin")
    assert "another name" in xdpml.error("train", *words)
    assert not os.path.exists("model.bin")
    with open("rows.csv", "w") as file:
        file.write("size,kind\n" + "1,whole\n2,malformed\n" * 20)
    xdpml("train", "--table", "rows.csv", "--label", "kind", "-o", "model.bin")


@pytest.mark.parametrize("options", ["iforest", "pca", "iforest --holdout 0"])
def test_a_model_that_catches_next_to_nothing_gets_a_warning(xdpml, options):
    words = ("train", "--model", *options.split(), "--table", "rows.csv", "--label", "kind")
    benign = "".join(f"{i % 20},{i % 20 + i % 3},benign\n" for i in range(300))
    for attack, missed in ("10,11", True), ("-90,900", False):
        with open("rows.csv", "w") as file:
            file.write("a,b,kind\n" + benign + f"{attack},attack\n" * 20)
        warnings = xdpml(*words, "--max-fpr", "5%", "-o", "model.bin").stderr
        assert ("catches only 0" in warnings) == missed
