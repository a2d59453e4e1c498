from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from crowd.models import Study
from crowd.payments import accounts, alerts, statement
from crowd.payments.money import Quote, currency_of, format_money, format_plain, parse_amount
from crowd.recruiters.prolific import (
    approvals,
    bonus_lists,
    bonus_payments,
    bonuses,
    demographics,
    drafts,
    recruitments,
    submission_review,
    submission_sync,
)
from crowd.recruiters.prolific.bonus_lists import BonusOptions
from crowd.recruiters.prolific.models import Submission
from crowd.studies import lifecycle
from foundation import commands
from foundation.accounts import audit_log
from foundation.errors import UserError
from foundation.options import flags
from foundation.tables import writer
from foundation.wording import count

BY = audit_log.COMMAND_LINE
PLACES = commands.number_between(1, drafts.MAX_PLACES)
RECRUITMENT_ACTIONS = ("discard", "publish", "places", *recruitments.CHANGES)
SPENDING_ACTIONS = ("publish", "places", "approve", "bonus")

Arguments = dict[str, Any]


class Command(commands.Command):
    help = "Recruit and pay through Prolific. The token comes from FACETALLY_PROLIFIC_TOKEN."

    def add_arguments(self, parser: CommandParser) -> None:
        add_action = commands.add_actions(parser)

        def action(name: str, purpose: str) -> Any:
            subparser = add_action(name, purpose)
            subparser.add_argument("name", help="the study")
            if name in RECRUITMENT_ACTIONS:
                subparser.add_argument("--recruitment", default="", help="its id (default: latest)")
            if name in SPENDING_ACTIONS:
                subparser.add_argument("--confirm", metavar="TOTAL", help="the total, as shown")
            return subparser

        draft = action("draft", "Create a draft or a top-up on Prolific. It costs nothing.")
        flags.add_flags(draft, drafts.DraftOptions)
        attach = action("attach", "Attach a study that was created on Prolific's site.")
        attach.add_argument("address", help="its id or URL on Prolific")
        action("discard", "Delete a draft.")
        action("publish", "Show a draft's cost; with --confirm, publish it.")
        places = action("places", "Add places.")
        places.add_argument("places", type=PLACES, help="the new total")
        for name in recruitments.CHANGES:
            action(name, f"{name.title()} recruiting.")
        action("show", "Print the recruitments and bonuses, as last synced.")
        action("sync", "Fetch submissions now, and settle confirmed bonuses.")
        action("review", "List those awaiting review, with what Prolific's policy allows.")
        listed = action("accounts", "Print what each person is owed and has been paid.")
        listed.add_argument("-o", "--output", type=commands.path, help="save it as a table")
        approve = action("approve", "Approve all whom the policy says to pay.")
        approve.add_argument("people", nargs="*", help="only these: pseudonyms or Prolific's ids")
        for name, purpose in [("return", "Ask for a return."), ("reject", "Reject a submission.")]:
            refuse = action(name, purpose)
            refuse.add_argument("person", help="a pseudonym, or Prolific's id")
            refuse.add_argument("--message", required=True, help="the participant reads it")
        bonus = action("bonus", "Pay bonuses: at most one per person and purpose.")
        flags.add_flags(bonus, BonusOptions)
        release = action("release", "Abandon a batch of bonuses that Prolific never listed.")
        release.add_argument("batch", type=commands.number_between(1, 10**12))
        imported = action("demographics", "Import Prolific's demographics file.")
        imported.add_argument("file", type=commands.path)

    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        study = lifecycle.find(name)
        match action:
            case "demographics":
                self.say(demographics.import_file(study, options["file"], by=BY))
            case "review":
                self.review(study)
            case "accounts":
                self.accounts(study, options["output"])
            case "approve":
                self.approve(study, options)
            case "bonus":
                self.bonus(study, options)
            case "publish" | "places":
                self.buy_places(study, options)
            case _:
                _change(study, action, options)
                self.show(study)

    def spend(
        self, study: Study, quote: Quote, options: Arguments, act: Callable[[int], object]
    ) -> None:
        self.say(quote.action)
        for line in [*quote.lines, *(f"Warning: {warning}" for warning in quote.warnings)]:
            self.say(f"  {line}")
        self.say(f"Total: {quote.shown_total}")
        if options["confirm"] is None:
            total = format_plain(quote.total)
            self.say(f"Nothing is spent yet. To go ahead, add: --confirm {total}")
        else:
            act(parse_amount(options["confirm"], quote.currency))
            self.show(study)

    def buy_places(self, study: Study, options: Arguments) -> None:
        recruitment = recruitments.find(study, options["recruitment"])
        if places := options.get("places"):
            quote = recruitments.quote_places(recruitment, places)
            buy = partial(recruitments.add_places, recruitment, places)
        else:
            quote = recruitments.quote_publishing(recruitment)
            buy = partial(recruitments.publish, recruitment)
        self.spend(study, quote, options, lambda total: buy(confirmed=total, by=BY))

    def approve(self, study: Study, options: Arguments) -> None:
        def act(total: int) -> None:
            approvals.approve(study, options["people"], confirmed=total, by=BY)
            with suppress(UserError):  # They were requested, and `show` reports the failure.
                submission_sync.sync_study(study)

        if options["confirm"] is None:  # Otherwise a live study's total would keep changing.
            submission_sync.sync_study(study)
        self.spend(study, approvals.quote(study, options["people"]), options, act)

    def bonus(self, study: Study, options: Arguments) -> None:
        bonus = BonusOptions.parse(flags.read_flags(BonusOptions, options))
        if options["confirm"] is None:
            submission_sync.sync_study(study)
        if bonus.file:
            amounts = bonus_lists.read_amounts(study, commands.path(bonus.file))
        else:
            amounts = bonus_lists.group_amounts(study, bonus.who, bonus.amount)
        quote = bonuses.quote(study, amounts, bonus.purpose, extra=bonus.is_extra)

        def act(total: int) -> None:
            bonuses.confirm(study, quote.order, confirmed=total, by=BY)
            bonus_payments.advance_all(study)

        self.spend(study, quote, options, act)

    def review(self, study: Study) -> None:
        awaiting = list(submission_sync.list_submissions(study).filter(status=Submission.AWAITING))
        advice = submission_review.advise(study, awaiting)
        for submission in awaiting:
            self.say(f"{submission.name}\t{submission.status_here}\t{advice[submission.pk].reason}")
        if not awaiting:
            self.say("Nobody was awaiting review at the last sync.")

    def accounts(self, study: Study, output: Path | None) -> None:
        if output:
            written = writer.save(statement.accounts_table(study), output)
            audit_log.record_command_export(study.project, study.name, f"accounts{output.suffix}")
            self.say(f"Wrote {count(written, 'row')} to {output}.")
            return
        currency, everyone = currency_of(study), accounts.list_accounts(study)
        self.say("\t".join(["Name", *statement.TITLES]))
        rows = [(account.name, [account]) for account in everyone]
        for name, selected in [*rows, ("Everyone", everyone)]:
            self.say(
                "\t".join([name, *statement.compute_balance(selected).format(currency).values()])
            )

    def show(self, study: Study) -> None:
        currency = currency_of(study)
        if not study.recruitments.exists():
            self.say(f"'{study.name}' has no recruitment.")
        for recruitment in study.recruitments.all():
            reward = format_money(recruitment.reward, currency)
            self.say(
                f"Recruitment {recruitment.prolific_id}: {recruitment.state}, "
                f"{recruitment.places:,} at {reward}"
            )
            for status, number in submission_sync.count_statuses(recruitment).items():
                self.say(f"  {status.lower()}: {number:,}")
            if recruitment.sync_error:
                self.say(f"  The last sync failed. {recruitment.sync_error}")
        if unlisted := submission_sync.find_people_without_submission(study).count():
            self.say(f"People for whom Prolific lists no submission: {unlisted:,}")
        for batch in bonuses.list_confirmed_batches(study):
            total = format_money(batch.total, currency)
            state = f"{batch.get_state_display()}. {batch.error}".strip()
            self.say(f"Bonus batch {batch.pk} ({batch.purpose}), {total}: {state}")
        for alert in alerts.find_alerts([study]):
            self.say(f"Needs your attention: {alert.text}")


def _change(study: Study, action: str, options: Arguments) -> None:
    match action:
        case "draft":
            wanted = drafts.DraftOptions.parse(flags.read_flags(drafts.DraftOptions, options))
            recruitments.create_draft(study, wanted, by=BY)
        case "attach":
            recruitments.attach(study, options["address"], by=BY)
        case "discard":
            draft = recruitments.find(study, options["recruitment"])
            commands.confirm_deletion("Delete this draft on Prolific?")
            recruitments.discard(draft, by=BY)
        case "pause" | "resume" | "stop":
            recruitments.change(recruitments.find(study, options["recruitment"]), action, by=BY)
        case "sync":
            submission_sync.sync_study(study)
            bonus_payments.advance_all(study)
        case "return" | "reject":
            submission = submission_sync.create_finder(study)(options["person"])
            if action == "reject":
                submission_review.reject(submission, options["message"], by=BY)
            else:
                submission_review.request_return(submission, options["message"], by=BY)
        case "release":
            if not (batch := bonuses.list_batches(study).filter(pk=options["batch"]).first()):
                raise UserError(f"'{study.name}' has no batch {options['batch']}.")
            bonus_payments.release(batch, by=BY)
