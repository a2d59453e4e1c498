"""A stand-in for Prolific's API on a loopback port, written from its published description."""

import itertools
import json
import re
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "stand-in-token-5f3a9c"
REQUIRED = ["name", "description", "external_study_url", "prolific_id_option"]
REQUIRED += ["total_available_places", "estimated_completion_time", "reward", "completion_codes"]
ACTIONS = {"AUTOMATICALLY_APPROVE", "MANUALLY_REVIEW", "REQUEST_RETURN"}
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "AWAITING REVIEW",
    ("PAUSED", "STOP"): "AWAITING REVIEW",
}
FILTERS = [
    {"filter_id": "age", "title": "Age", "type": "range"},
    {"filter_id": "approval_rate", "title": "Approval Rate", "type": "range"},
    {
        "filter_id": "current-country-of-residence",
        "title": "Current Country of Residence",
        "type": "select",
        "choices": {"0": "United Kingdom", "1": "United States", "2": "Ireland"},
    },
    {
        "filter_id": "fluent-languages",
        "title": "Fluent languages",
        "type": "select",
        "choices": {"19": "English", "62": "Spanish"},
    },
    {"filter_id": "previous_studies_blocklist", "title": "Earlier studies", "type": "select"},
    {"filter_id": "custom_blocklist", "title": "Custom blocklist", "type": "select"},
]
LIST_NAMES = {"participant": "participant_id", "entered_code": "study_code"}


class Refusal(Exception):
    def __init__(self, status, detail):
        error = {"status": status, "error_code": 140007, "title": "Bad request.", "detail": detail}
        self.answer = status, {"error": error}


def with_fees(cents):
    return cents + cents // 3


class Prolific:
    """`fail` plans faults; `join` and `submit` act as a participant does on Prolific's site."""

    def __init__(self):
        self.studies, self.submissions, self.batches = {}, {}, {}
        self.calls, self.faults, self.owed = [], [], []
        self.pays_at_once = self.approves_at_once = True
        self.to_approve = []
        self.ids = (f"{0x65F0A << 76 | number:024x}" for number in itertools.count(1))
        self.lock, self.closing = threading.RLock(), threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.prolific = self
        self.address = f"http://127.0.0.1:{self.server.server_port}/api/v1"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def fail(self, path, how, *, times=1, after=False):
        """`how` is a status, "drop" or "hang". With `after`, the call takes effect first."""
        self.faults += [(path, how, after)] * times

    def count(self, path):
        return sum(path in called for _, called in self.calls)

    def join(self, study, participant=None, **fields):
        with self.lock:
            submission = {
                "id": next(self.ids),
                "participant": participant or next(self.ids),
                "study_id": study,
                "status": "ACTIVE",
                "entered_code": None,
                "return_requested": None,
                "bonus_payments": [],
                **fields,
            }
            self.submissions[submission["id"]] = submission
        return submission

    def link(self, submission):
        study = self.studies[submission.get("parent_study_id") or submission["study_id"]]
        return (
            study["external_study_url"]
            .replace("{{%PROLIFIC_PID%}}", submission["participant"])
            .replace("{{%STUDY_ID%}}", submission["study_id"])
            .replace("{{%SESSION_ID%}}", submission["id"])
        )

    def submit(self, submission, code="NOCODE"):
        submission.update(status="AWAITING REVIEW", entered_code=code)
        codes = self.studies[submission["study_id"]]["completion_codes"]
        actions = {one["action"] for c in codes if c["code"] == code for one in c["actions"]}
        if "AUTOMATICALLY_APPROVE" in actions:
            submission["status"] = "APPROVED"
        if "REQUEST_RETURN" in actions:
            submission["return_requested"] = "2026-01-01T00:00:00Z"

    def settle(self):
        while self.owed:
            submission, cents = self.owed.pop()
            submission["bonus_payments"].append(cents)

    def carry_out_approvals(self):
        while self.to_approve:
            if (submission := self.to_approve.pop())["status"] == "AWAITING REVIEW":
                submission["status"] = "APPROVED"

    def answer(self, method, path, query, body):
        for route, action in ROUTES.items():
            if found := re.fullmatch(route.replace("ID", r"([^/]+)"), f"{method} {path}"):
                return action(self, *found.groups(), {**query, **body})
        raise Refusal(404, "Not found.")

    def create_study(self, body):
        if missing := [key for key in REQUIRED if not body.get(key)]:
            raise Refusal(400, {key: ["This field is required."] for key in missing})
        minutes, codes = body["estimated_completion_time"], body["completion_codes"]
        actions = [action for code in codes for action in code["actions"]]
        sound = {
            "reward": type(body["reward"]) is int,
            "maximum_allowed_time": body.get("maximum_allowed_time", 1e9)
            >= 2 + 2 * minutes + 2 * minutes**0.5,
            "completion_codes": len({code["code"] for code in codes}) == len(codes)
            and all(one["action"] in ACTIONS for one in actions)
            and all("return_reason" in one for one in actions if one["action"] == "REQUEST_RETURN"),
            "content_warnings": set(body.get("content_warnings", [])) <= {"sensitive", "explicit"},
            "filters": {one["filter_id"] for one in body.get("filters", [])}
            <= {one["filter_id"] for one in FILTERS},
        }
        if not all(sound.values()):
            raise Refusal(400, {key: ["Not valid."] for key, fine in sound.items() if not fine})
        study = {**body, "id": next(self.ids), "status": "UNPUBLISHED"}
        self.studies[study["id"]] = study
        return 201, study

    def get_study(self, study, body):
        return 200, _found(self.studies, study)

    def delete_study(self, study, body):
        if _found(self.studies, study)["status"] != "UNPUBLISHED":
            raise Refusal(400, "Only a draft can be deleted.")
        return 200, self.studies.pop(study)

    def patch_study(self, study, body):
        study = _found(self.studies, study)
        if study["status"] != "UNPUBLISHED":
            if body["total_available_places"] < study["total_available_places"]:
                raise Refusal(400, ["Places can only be increased."])
            study["status"] = "PAUSED" if study["status"] == "PAUSED" else "ACTIVE"
        study.update(body)
        return 200, study

    def move_study(self, study, body):
        study = _found(self.studies, study)
        if (study["status"], body["action"]) not in TRANSITIONS:
            return 400, {"message": "Bad transition.", "detail": f"It is {study['status']}."}
        study["status"] = TRANSITIONS[study["status"], body["action"]]
        return 200, study

    def list_submissions(self, query):
        page, size = int(query.get("page", 1)), int(query.get("page_size", 20))
        everyone = [
            one
            for one in self.submissions.values()
            if query["study"] in (one["study_id"], one.get("parent_study_id"))
        ]
        if page > 1 and (page - 1) * size >= len(everyone):
            raise Refusal(404, "Invalid page.")
        fields = ["id", "participant", "status", "entered_code", "return_requested"]
        results = [
            {LIST_NAMES.get(field, field): one[field] for field in fields}
            for one in everyone[(page - 1) * size : page * size]
        ]
        more = f"{self.address}/submissions/?page={page + 1}"
        following = {"href": more if page * size < len(everyone) else None}
        return 200, {"results": results, "_links": {"next": following}}

    def get_submission(self, submission, body):
        return 200, _found(self.submissions, submission)

    def move_submission(self, submission, body):
        submission = _found(self.submissions, submission)
        status = {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[body["action"]]
        if submission["status"] not in ("AWAITING REVIEW", status):
            raise Refusal(400, f"The submission is {submission['status']}.")
        if status == "REJECTED":
            if len(body.get("message", "")) < 100 or not body.get("rejection_category"):
                raise Refusal(400, {"message": ["Give 100 characters, and a category."]})
            submission["rejection"] = body
        submission["status"] = status
        return 200, submission

    def request_return(self, submission, body):
        submission = _found(self.submissions, submission)
        submission["reasons"] = body["request_return_reasons"]
        submission["return_requested"] = "2026-01-01T00:00:00Z"
        return 200, submission

    def bulk_approve(self, body):
        if not 0 < len(body["submission_ids"]) <= 1000:
            raise Refusal(400, "Give 1 to 1,000 submissions.")
        self.to_approve += [_found(self.submissions, one) for one in body["submission_ids"]]
        if self.approves_at_once:
            self.carry_out_approvals()
        return 200, "The request to bulk approve has been made successfully."

    def set_up_bonuses(self, body):
        lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        bonuses = [(_found(self.submissions, one), int(Decimal(sum_) * 100)) for one, sum_ in lines]
        if len(lines) > 200 or any(one["study_id"] != body["study_id"] for one, _ in bonuses):
            raise Refusal(400, "Give up to 200 submissions of this study.")
        self.batches[batch := next(self.ids)] = bonuses
        amount = sum(cents for _, cents in bonuses)
        fees = {"fees": amount // 3, "vat": 0, "total_amount": with_fees(amount)}
        return 201, {"id": batch, "amount": amount, **fees}

    def pay_bonuses(self, batch, body):
        self.owed += _found(self.batches, batch)  # Again, each time that it is asked.
        if self.pays_at_once:
            self.settle()
        return 202, "The payment will be made asynchronously."

    def cost(self, body):
        return 200, {
            "total_cost": float(with_fees(body["reward"] * body["total_available_places"]))
        }


def _found(table, key):
    if key not in table:
        raise Refusal(404, "Not found.")
    return table[key]


ROUTES = {
    "GET /filters/": lambda prolific, body: (200, {"results": FILTERS}),
    "POST /study-cost-calculator/": Prolific.cost,
    "POST /studies/": Prolific.create_study,
    "GET /studies/ID/": Prolific.get_study,
    "PATCH /studies/ID/": Prolific.patch_study,
    "DELETE /studies/ID/": Prolific.delete_study,
    "POST /studies/ID/transition/": Prolific.move_study,
    "GET /submissions/": Prolific.list_submissions,
    "GET /submissions/ID/": Prolific.get_submission,
    "POST /submissions/ID/transition/": Prolific.move_submission,
    "POST /submissions/ID/request-return/": Prolific.request_return,
    "POST /submissions/bulk-approve/": Prolific.bulk_approve,
    "POST /submissions/bonus-payments/": Prolific.set_up_bonuses,
    "POST /bulk-bonus-payments/ID/pay/": Prolific.pay_bonuses,
}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        prolific, address = self.server.prolific, urlsplit(self.path)
        path = address.path.removeprefix("/api/v1")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        with prolific.lock:
            prolific.calls.append((self.command, path))
            fault = next((one for one in prolific.faults if one[0] in path), None)
            if fault:
                prolific.faults.remove(fault)
            _, how, after = fault or ("", None, True)
            try:
                if self.headers["Authorization"] != f"Token {TOKEN}":
                    raise Refusal(401, f"Invalid: {self.headers['Authorization']}")
                if after:
                    query = dict(parse_qsl(address.query))
                    status, content = prolific.answer(self.command, path, query, body)
                if isinstance(how, int):
                    raise Refusal(how, f"Planned, for {self.headers['Authorization']}")
            except Refusal as refusal:
                status, content = refusal.answer
            if not isinstance(how, str):
                sent = b"<h1>Bad gateway</h1>" if status == 502 else json.dumps(content).encode()
        if how == "hang":
            prolific.closing.wait(60)
        if not isinstance(how, str):
            self.send_response(status)
            self.send_header("Content-Length", str(len(sent)))
            self.end_headers()
            self.wfile.write(sent)

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def log_message(self, *line):
        pass
