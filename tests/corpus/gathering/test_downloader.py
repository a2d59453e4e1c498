import gzip
import ssl
import subprocess
import threading
import time

import pytest

from corpus.gathering import addresses, downloader, fetch_results, fetcher, hosts, runs
from corpus.gathering.models import Entry, Run
from corpus.models import Image
from corpus.moderation import takedowns
from foundation import jobs
from foundation.errors import UserError
from tests.support import web
from tests.support.gathered import assert_counts_are_true, outcomes, rows
from tests.support.images import plain, write_files

PRIVATE = "a private or reserved address"


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("", "8.8.8.8 172.32.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808"),
        ("a loopback address", "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 2002:7f00:1::"),
        ("a link-local address", "169.254.169.254 fe80::1%eth0 64:ff9b::a9fe:a9fe"),
        (PRIVATE, "10.0.0.1 172.16.0.1 192.168.1.1 100.100.100.200 0.0.0.0 192.0.0.192"),
        (PRIVATE, "224.0.0.1 255.255.255.255 :: fd00:ec2::254 fec0::1 ff02::1 ::10.0.0.1 2001::1"),
    ],
)
def test_the_rule_for_addresses(kind, texts):
    """A pure function: nothing is connected to."""
    assert {addresses.block_reason(text) for text in texts.split()} == {kind}


def test_the_operator_allows_only_what_they_name():
    allowed = addresses.parse_networks("10.1.0.0/16, ::1")
    verdicts = [addresses.block_reason(text, allowed) for text in ("10.1.2.3", "::1", "10.2.0.1")]
    assert verdicts == ["", "", PRIVATE]
    assert "OFFLINE" in addresses.block_reason("8.8.8.8", allowed, offline=True)
    with pytest.raises(UserError, match="FACETALLY_ALLOW_ADDRESSES"):
        addresses.parse_networks("yes")


def test_an_address_that_is_not_allowed_gets_no_request(site, add, settings):
    settings.ALLOW_ADDRESSES, settings.OFFLINE = "", False
    with pytest.raises(UserError, match="no usable image"):
        add([site.put("a.png", plain(1))])
    assert rows("gathered", "outcome", "detail") == [
        ("refused address", "127.0.0.1 is a loopback address")
    ]
    assert site.asked == []


def test_the_rule_holds_after_a_redirect(site, add, monkeypatch):
    with web.serving() as inner:
        site.faults["/a.png"] = [(302, b"", {"Location": inner.put("b.png", plain(1))})]
        verdicts = iter(["", PRIVATE])
        monkeypatch.setattr(addresses, "block_reason", lambda *_, **__: next(verdicts))
        with pytest.raises(UserError):
            add([site.url("a.png")])
    assert outcomes() == {"a.png": "refused address"}
    assert (len(site.asked), inner.asked) == (1, [])


def test_it_connects_to_the_very_address_that_was_checked(site, add, monkeypatch):
    site.put("a.png", plain(1))
    looked_up, real = [], downloader.socket.getaddrinfo

    def only_our_own(host, *arguments, **options):
        looked_up.append(host)
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(downloader.socket, "getaddrinfo", only_our_own)
    add([f"http://photos.test:{site.server_port}/a.png"])
    assert looked_up == ["photos.test", "127.0.0.1"]
    assert site.asked[0].headers["Host"] == f"photos.test:{site.server_port}"


def test_a_certificate_is_checked_against_the_name_and_not_the_address(
    site, add, tmp_path, monkeypatch
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    with web.serving(tls=tls) as secure:
        secure.files = {"/named": plain(1), "/numbered": plain(2)}
        port = secure.server_port
        add([f"https://localhost:{port}/named", f"https://127.0.0.1:{port}/numbered"])
    assert outcomes() == {"named": "added", "numbered": "certificate or TLS error"}


def trickle(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    for _ in range(100):
        handler.wfile.write(b"a")
        time.sleep(0.05)


def unannounced(handler):
    handler.close_connection = True
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + bytes(20_000))


def cut_short(handler):
    handler.close_connection = True
    handler.answer(200, b"half", {"Content-Length": 8})


def test_each_failure_is_reported_by_its_cause(site, add, settings, tmp_path):
    own_file = (write_files(tmp_path, {"own.png": plain(9)}) / "own.png").as_uri()
    settings.DOWNLOAD_MB = 0.01
    zipped = {"Content-Encoding": "gzip"}
    answers = {
        "good": (plain(1), "added"),
        "é 1": (plain(2), "added"),
        "zipped": (lambda h: h.answer(200, gzip.compress(plain(3)), zipped), "added"),
        "moved": (lambda h: h.answer(301, b"", {"Location": "target"}), "added"),
        "loop": (lambda h: h.answer(302, b"", {"Location": "/loop"}), "too many redirects"),
        "to-file": (lambda h: h.answer(302, b"", {"Location": own_file}), "not a web address"),
        "page": (b"<html>", "not a usable image"),
        "large": (bytes(20_000), "too large"),
        "unannounced": (unannounced, "too large"),
        "swelling": (lambda h: h.answer(200, gzip.compress(bytes(99_999)), zipped), "too large"),
        "cut": (cut_short, "cut short"),
        "gone": (lambda h: h.answer(410), "not found"),
        "private": (lambda h: h.answer(403), "forbidden"),
        "broken": (lambda h: h.answer(502), "server error"),
        "teapot": (lambda h: h.answer(418), "other HTTP status"),
    }
    site.put("target", plain(4))
    urls = [site.put(name, answer) for name, (answer, _) in answers.items()]
    others = {
        site.url("ftp").replace("http:", "ftp:"): "not a web address",
        site.url("plain-text").replace("http:", "https:"): "certificate or TLS error",
        site.url("password").replace("//", "//a:b@"): "not a web address",
    }
    said = add(["url,category", *(f"{url},x" for url in [*urls, *others])])
    assert ("it holds a user name or password",) in rows("gathered", "detail")
    expected = {name: cause for name, (_, cause) in answers.items()}
    assert outcomes() == expected | {url.rpartition("/")[2]: why for url, why in others.items()}
    assert "  too large: 3 files, such as" in said
    assert (site.url("gone"), "not found: HTTP 410") in rows("rejected", "file", "reason")
    assert [len(site.requests(f"/{name}")) for name in ("broken", "gone")] == [3, 1]
    assert_counts_are_true()


def test_the_time_limit_is_for_the_whole_request(site, add, settings):
    settings.DOWNLOAD_SECONDS = 0.2
    with pytest.raises(UserError):
        add([site.put("slow", trickle)])
    assert outcomes() == {"slow": "timed out"}


def test_hosts_are_asked_in_parallel_and_each_at_most_twice_at_once(site, add):
    together, lock, now, most = threading.Barrier(4, timeout=20), threading.Lock(), {}, {}

    def held(handler):
        with lock:
            now[handler.server] = now.get(handler.server, 0) + 1
            most[handler.server] = max(most.get(handler.server, 0), now[handler.server])
        together.wait()  # Nothing is answered unless four requests are under way.
        time.sleep(0.05)
        with lock:
            now[handler.server] -= 1
        handler.answer(200, plain(1))

    with web.serving() as other:
        add([one.put(f"{number}.png", held) for one in (site, other) for number in range(6)])
    assert most == {site: 2, other: 2}
    assert len(rows("places")) == len(site.asked + other.asked) == 12


def test_requests_to_a_host_are_spaced(site, add, settings):
    settings.HOST_DELAY = 0.1
    started = time.time()
    add([site.put(f"{number}.png", plain(number)) for number in range(5)])
    assert all(one.at - started >= 0.1 * turn for turn, one in enumerate(site.asked))


def test_retry_after_holds_back_the_whole_host_and_no_other(site, add, settings, monkeypatch):
    monkeypatch.setattr(fetcher, "REQUESTS_PER_HOST", 1)
    urls = [site.put(f"{number}.png", plain(number)) for number in range(4)]
    shared = [(429, b"", {"Retry-After": "1"})]
    site.faults = dict.fromkeys(site.files, shared)
    add(urls)
    refused, *later = site.asked
    assert len(later) == 4
    assert all(one.at - refused.at >= 1 for one in later)
    assert set(outcomes().values()) == {"added"}


def test_a_long_retry_after_is_still_obeyed_by_the_next_run(site, add):
    site.faults["/a.png"] = [(503, b"", {"Retry-After": "86400"})]
    with web.serving() as other:
        urls = [site.put("a.png", plain(1)), other.put("b.png", plain(2))]
        add(urls)
        assert "asked us to wait until" in add(urls)
    assert outcomes() == {"a.png": "rate limited", "b.png": "added"}
    assert len(site.asked) == 1


def test_a_silent_host_is_given_up_on(site, add, settings):
    settings.DOWNLOAD_SECONDS = 0.05
    with pytest.raises(UserError):
        add([site.put(f"{number}.png", trickle) for number in range(40)])
    assert len(site.asked) <= hosts.FAILURES_UNTIL_DOWN + fetcher.REQUESTS_PER_HOST
    assert set(outcomes().values()) <= {"no connection", "timed out"}


def test_an_interrupted_download_resumes_with_nothing_lost_or_doubled(site, add, monkeypatch):
    monkeypatch.setattr("corpus.ingest.FILES_PER_BATCH", 10)
    urls = [site.put(f"{number}.png", plain(number)) for number in range(50)]
    record = fetch_results.ResultWriter._record

    def interrupted(keeper, *arguments):
        record(keeper, *arguments)
        if Image.objects.count() > 25:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fetch_results.ResultWriter, "_record", interrupted)
        add(urls)
    kept = [file for (file,) in rows("places", "file")]
    assert 10 < len(kept) <= 25
    add(urls)
    assert rows("places", "file") == sorted((url,) for url in urls)
    assert {len(site.requests("/" + url.rpartition("/")[2])) for url in kept} == {1}
    assert_counts_are_true()


def test_adding_again_retries_only_what_may_have_been_passing(site, add):
    urls = [site.put("a.png", plain(1)), site.put("b.png", plain(2)), site.url("gone.png")]
    site.faults["/b.png"] = [(500,)] * 3
    assert "Run the same command" in add(urls)
    site.asked.clear()
    assert "Added 1 image" in add(urls)
    assert [one.path for one in site.asked] == ["/b.png"]
    assert_counts_are_true()


def test_jobs_pass_a_run_on_and_stop_when_it_is_paused(site, add, monkeypatch):
    monkeypatch.setattr(runs, "run_in_process", lambda *_: None)
    with pytest.raises(UserError, match="paused"):
        add([site.put(f"{number}.png", plain(number)) for number in range(3)])
    run = Run.objects.get()
    monkeypatch.setattr(runs, "JOB_SECONDS", 0)
    runs.start(run)
    jobs.run(jobs.claim(runs.gather.kind))
    assert runs.get_state(Run.objects.get()) == ("running", "")
    monkeypatch.setattr(runs, "JOB_SECONDS", 20)
    runs.pause(run, by="someone")
    jobs.run(jobs.claim(runs.gather.kind))
    assert (jobs.claim(runs.gather.kind), site.asked) == (None, [])
    runs.start(run)
    jobs.run(jobs.claim(runs.gather.kind))
    assert runs.get_state(Run.objects.get()) == ("done", "")
    assert Image.objects.count() == 3


def test_an_image_removed_on_request_leaves_no_url_and_does_not_return(site, add):
    add([site.put("a.png", plain(1))])
    image = Image.objects.get()
    takedowns.take_down(image.collection.project, image.sha256, image.stored_name, by="someone")
    assert not Entry.objects.exists()
    assert_counts_are_true()
    add([site.put("b.png", plain(1)), site.put("c.png", plain(2))], name="other.csv")
    assert outcomes() == {"b.png": "removed on request", "c.png": "added"}
