# SPDX-License-Identifier: BSD-2-Clause
"""Private inference: its results, and material that is never used twice or by a stranger."""

import contextlib
import json
import re
import resource
import select
import shutil
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from host import STORED, files_of_at_most
from packets import ethernet, write_pcap
from scenes import customers, syn_flood
from tables import rings

PATIENCE = 60
ROWS, QUERIES = 20, 120
GREETING = 72
COUNTER_AT, RECORDS_AT = 12, 4096


def used(half):
    with open(half, "rb") as file:
        return struct.unpack_from("<I", file.read(32), COUNTER_AT)[0]


def patch(path, at, data):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(data)


def set_used(half, count):
    patch(half, COUNTER_AT, struct.pack("<II", count, ~count & 0xFFFFFFFF))


def connect(port):
    return socket.create_connection(("127.0.0.1", port), PATIENCE)


def read_to_end(connection):
    with contextlib.suppress(ConnectionResetError):
        while connection.recv(4096):
            pass


@pytest.fixture(scope="module")
def train(xdpml, tmp_path_factory):
    def run(options="", bits=10):
        folder = tmp_path_factory.mktemp("model")
        words = f"--label kind --holdout 0 --layers 5,4 --epochs 30 --accumulator-bits {bits}"
        table = rings(folder / "train.csv", 200, 1)
        words = ["--model", "mlp", "--table", table, *words.split(), *options.split()]
        xdpml("train", *words, "-o", folder / "model.bin")
        return folder / "model.bin"

    return run


@pytest.fixture(scope="module")
def model(train):
    return train()


@pytest.fixture
def rows(tmp_path):
    return rings(tmp_path / "rows.csv", ROWS, 2)


@pytest.fixture
def start(xdpml_lab):
    """Runs a private command in the background, until the test ends."""
    started = []

    def run(*words, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = [xdpml_lab.path, "private", *map(str, words)]
        started.append(subprocess.Popen(words, text=True, **pipes, **options))
        return started[-1]

    yield run
    for process in started:
        with process:
            process.kill()


class Deal:
    def __init__(self, lab, start, model, folder, *options, queries=QUERIES):
        self.lab, self.start, self.model = lab, start, model
        self.report = lab.json(
            "private", "deal", model, "--queries", queries, "-o", folder, *options
        )
        self.server, self.client = folder / "server.half", folder / "client.half"

    def serve(self, **options):
        self.process = self.start("serve", self.model, self.server, **options)
        self.port = int(re.search(r"port (\d+) of 127.0.0.1", self.process.stderr.readline())[1])
        return self

    def query(self, *words, **options):
        return self.lab("private", "query", self.port, self.client, *words, **options)

    def used(self):
        return used(self.server), used(self.client)


@pytest.fixture
def new_deal(xdpml_lab, start, tmp_path_factory):
    return lambda model, *words, **options: Deal(
        xdpml_lab, start, model, tmp_path_factory.mktemp("deal") / "halves", *words, **options
    )


@pytest.fixture
def deal(new_deal, model):
    return new_deal(model).serve()


@pytest.fixture
def answers(xdpml, model, rows):
    return xdpml("predict", model, rows).stdout


def relay(deal, rows, change):
    """Stands between a client and the server, with each piece that passes put through `change`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        client = deal.start("query", listener.getsockname()[1], deal.client, rows)
        near = listener.accept()[0]
    with near, connect(deal.port) as far, contextlib.suppress(ConnectionError):
        while ready := select.select([near, far], [], [], PATIENCE)[0]:
            if not (piece := ready[0].recv(1 << 16)):
                break
            from_client = ready[0] is near
            (far if from_client else near).sendall(change(piece, from_client, client))
    client.wait(PATIENCE)
    return client


@pytest.mark.parametrize(
    ("bits", "options"),
    [(16, ""), (8, ""), (11, "--activation tanh"), (13, "--activation sigmoid")],
)
def test_results_equal_predict(xdpml, train, new_deal, rows, bits, options):
    model = train(options, bits)
    deal = new_deal(model, queries=ROWS).serve()
    assert (deal.report["bits"], deal.report["margin_error"]) == (bits, 0)
    assert deal.report["server_bytes"] == deal.server.stat().st_size
    assert deal.query(rows, "--margins").stdout == xdpml("predict", model, rows, "--margins").stdout


def test_captures_and_several_batches(xdpml, new_deal, tmp_path):
    benign, attack = (
        write_pcap(tmp_path / "b", customers(200)),
        write_pcap(tmp_path / "a", syn_flood(300)),
    )
    broken = write_pcap(tmp_path / "broken", [ethernet(b"\x45" + bytes(9))])
    model, files = tmp_path / "model.bin", (benign, broken, attack)
    words = "--model mlp --layers 4 --epochs 5 --holdout 0 --accumulator-bits 9"
    xdpml("train", *words.split(), "--benign", benign, "--attack", attack, "-o", model)
    wanted = xdpml("predict", model, *files).stdout
    deal = new_deal(model, queries=1000).serve()
    assert "malformed" in wanted
    assert deal.query(*files, "--threads", 2, "--costs", tmp_path / "costs").stdout == wanted
    costs = json.loads((tmp_path / "costs").read_text())
    assert deal.used() == (costs["rows"], wanted.count("\n") - 1)


def test_small_tables_stay_within_the_stated_error(xdpml, train, new_deal, rows):
    model = train(bits=16)
    deal = new_deal(model, "--small-tables", queries=ROWS).serve()
    assert deal.report["server_bytes"] < ROWS * deal.report["hidden_units"] * 2**17 / 4
    lines = deal.query(rows, "--margins").stdout.split()[1:]
    for line, wanted in zip(
        lines, xdpml("predict", model, rows, "--margins").stdout.split()[1:], strict=True
    ):
        for margin, exact in zip(line.split(",")[2:], wanted.split(",")[2:], strict=True):
            assert abs(int(margin) - int(exact)) <= deal.report["margin_error"]


def test_an_idle_client_holds_up_no_other(deal, rows, answers):
    client = deal.start("query", deal.port, deal.client, rows, "-")
    assert "".join(client.stdout.readline() for _ in range(ROWS + 1)) == answers
    assert deal.query(rows).stdout == answers
    client.stdin.write(rows.read_text())
    client.stdin.close()
    assert client.stdout.read().split() == answers.split()[1:]


def test_other_models_are_refused(xdpml_lab, train, tmp_path):
    def refusal(model):
        return xdpml_lab.error("private", "deal", model, "--queries", 1, "-o", tmp_path / "halves")

    for name in "autoencoder", "bits", "bnn", "boost", "kmeans", "lattice", "linear", "projected":
        assert "--model mlp --accumulator-bits 16" in refusal(STORED / f"{name}.bin")
    assert "its sums take" in refusal(STORED / "linear.bin")
    assert not (tmp_path / "halves").exists()


def test_material_is_private_and_never_replaced(xdpml_lab, new_deal, model, rows):
    deal = new_deal(model)
    assert [path.stat().st_mode & 0o777 for path in (deal.server, deal.client)] == [0o600] * 2
    before = deal.client.read_bytes()
    deal.server.unlink()
    again = "private", "deal", model, "--queries", 1, "-o", deal.client.parent
    assert "client.half is already there" in xdpml_lab.error(*again)
    assert (deal.client.read_bytes(), deal.server.exists()) == (before, False)

    deal = new_deal(model).serve()
    deal.client.chmod(0o640)
    assert "other users have access" in deal.query(rows, status=1).stderr


def test_a_failed_deal_leaves_nothing(xdpml_lab, model, tmp_path):
    words = "private", "deal", model, "-o", tmp_path / "halves", "--queries"
    assert "server.half" in xdpml_lab.error(*words, 50, preexec_fn=files_of_at_most(20_000))
    assert "the limit is 10,000,000" in xdpml_lab.error(*words, 10**7 + 1, status=2)
    assert not list(tmp_path.iterdir())


def test_material_is_bound_to_its_model_and_its_partner(xdpml_lab, deal, new_deal, train, rows):
    assert "another model" in xdpml_lab.error("private", "serve", train("--seed 2"), deal.server)
    assert "the client's half" in xdpml_lab.error("private", "serve", deal.model, deal.client)
    assert "the server's half" in xdpml_lab.error("private", "query", deal.port, deal.server, rows)
    other = new_deal(deal.model)
    assert "another deal" in xdpml_lab.error("private", "query", deal.port, other.client, rows)
    assert deal.used() == other.used() == (0, 0)


def test_damage_gives_an_error_and_never_a_wrong_answer(xdpml_lab, deal, rows, tmp_path):
    good = deal.client.read_bytes()
    for at, cause in (0, "not the material"), (COUNTER_AT, "none of it is safe"), (99, "checksum"):
        patch(deal.client, at, bytes([good[at] ^ 1]))
        assert cause in deal.query(rows, status=1).stderr
        deal.client.write_bytes(good)

    # The first record stays, and every table is one byte out of place.
    records = deal.server.read_bytes()
    patch(deal.server, RECORDS_AT + 5000, records[RECORDS_AT + 5001 :])
    assert deal.query(rows, status=1).stdout == "class,score\n"
    assert "the material is damaged at byte" in deal.process.stderr.readline()
    deal.server.write_bytes(records[:-1])
    assert "cut short" in xdpml_lab.error("private", "serve", deal.model, deal.server)


def test_bad_input_costs_nothing(deal, rows, tmp_path):
    rows.write_text(rows.read_text() + "many,1,tcp,1,far\n")
    assert '"many"' in deal.query(rows, status=1).stderr
    assert "nowhere" in deal.query(tmp_path / "nowhere", status=1).stderr
    assert "both an input" in deal.query(rows, "--costs", deal.client, status=1).stderr
    assert deal.used() == (0, 0)


def test_the_last_queries_are_answered_and_no_more(deal, rows, answers):
    set_used(deal.server, QUERIES - 3)
    done = deal.query(rows, status=1)
    assert done.stdout.split() == answers.split()[:4]
    assert "used up, with 3 of the rows answered" in done.stderr
    assert "used up" in deal.query(rows, status=1).stderr
    assert deal.used() == (QUERIES, QUERIES)


@pytest.mark.parametrize("ahead", ["server", "client"])
def test_the_side_that_is_behind_catches_up(deal, rows, answers, ahead):
    set_used(getattr(deal, ahead), 33)
    assert deal.query(rows).stdout == answers
    assert deal.used() == (33 + ROWS, 33 + ROWS)


@pytest.mark.parametrize("messages", [2, 3, 4])
def test_what_a_kill_interrupts_stays_used(deal, rows, answers, messages):
    """After the greeting the server sends the claim, then each layer's sums."""
    seen = []

    def kill_both(piece, from_client, client):
        seen.append(from_client)
        if seen.count(False) == messages:
            client.kill()
            deal.process.kill()
            raise ConnectionError
        return piece

    relay(deal, rows, kill_both)
    assert deal.used() == (ROWS, ROWS if messages > 2 else 0)
    assert deal.serve().query(rows).stdout == answers
    assert deal.used() == (2 * ROWS, 2 * ROWS)


def test_processes_that_share_halves_never_share_a_query(xdpml_lab, deal, rows, answers):
    """Half of the clients have their own copies, so only the servers' lock keeps those apart."""
    ports = [deal.port, deal.serve().port] * 3
    halves = [deal.client] * 3 + [shutil.copy(deal.client, f"{deal.client}{i}") for i in range(3)]

    def ask(port, half):
        return xdpml_lab("private", "query", port, half, rows).stdout

    with ThreadPoolExecutor(len(ports)) as pool:
        assert list(pool.map(ask, ports, halves)) == [answers] * 6
    assert used(deal.server) == 6 * ROWS


@pytest.mark.parametrize(("descriptors", "silent"), [(1024, 520), (24, 40)])
def test_strangers_cost_nothing(new_deal, model, rows, answers, descriptors, silent):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

    deal = new_deal(model).serve(preexec_fn=limit)
    with connect(deal.port) as stranger:
        stranger.sendall(bytes(1000))
        read_to_end(stranger)
    with contextlib.ExitStack() as stack:
        strangers = [stack.enter_context(connect(deal.port)) for _ in range(silent)]
        strangers[-1].sendall(b"part of a proof")
        assert deal.query(rows).stdout == answers
        read_to_end(strangers[0])
    assert deal.used() == (ROWS, ROWS)
    deal.process.terminate()
    assert deal.process.wait(PATIENCE) == 0


def test_a_recording_is_no_use_to_either_side(deal, rows, answers):
    heard = {True: b"", False: b""}

    def record(piece, from_client, _):
        heard[from_client] += piece
        return piece

    assert relay(deal, rows, record).stdout.read() == answers
    with connect(deal.port) as stranger:
        stranger.sendall(heard[True])
        read_to_end(stranger)

    def impersonate(piece, from_client, _):
        return b"" if from_client else heard[False]

    assert "forged" in relay(deal, rows, impersonate).stderr.read()
    assert deal.used() == (ROWS, ROWS)


def test_a_changed_message_gives_no_answer(deal, rows):
    def flip(piece, from_client, _):
        return piece if from_client or len(piece) <= GREETING else bytes([piece[0] ^ 1]) + piece[1:]

    client = relay(deal, rows, flip)
    assert (client.returncode, client.stdout.read()) == (1, "class,score\n")
    assert "changed on the way" in client.stderr.read()


def test_a_silent_or_foreign_server_costs_nothing(xdpml_lab, deal, rows):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        words = "private", "query", silent.getsockname()[1], deal.client, rows, "--timeout", "20ms"
        assert "no answer in time" in xdpml_lab.error(*words)
    assert "that is not" in relay(deal, rows, lambda *_: b"SSH-2.0-other\r\n").stderr.read()
    assert deal.used() == (0, 0)
