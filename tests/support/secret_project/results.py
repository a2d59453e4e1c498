from analysis import kinds
from analysis.web import result_cache
from analysis.web.analysis_request import AnalysisRequest
from analysis.web.pack import PACK_KIND
from tests.support.analyses import HEIGHTS, MEAN, upload, work


def add(secret):
    table = secret.table = upload(HEIGHTS.replace("ash", "hidden-ash"), "hidden-table.csv")
    run = result_cache.request_run(AnalysisRequest(MEAN, files=[table]))
    plain_pack = result_cache.request_run(AnalysisRequest(PACK_KIND, secret.by_links))
    secret.full_pack = result_cache.request_run(
        AnalysisRequest(PACK_KIND, secret.study, settings={"free_text": True})
    )
    work()
    secret.general |= {"kinds/<name>", "new/<kind>"}
    secret.values |= {
        "analyses/<pk>": [run.pk, plain_pack.pk, secret.full_pack.pk],
        "files/<pk>": [table.pk],
        "files/<name>": ["values.csv", "hidden-faces-pack.zip", "hidden-lab-pack.zip"],
        "kinds/<name>": [MEAN.name],
        "new/<kind>": [MEAN.name],
        "results/<kind>": [MEAN.name, "faceism"],
    }
    secret.fields["files"] = f"file-{table.pk}"
    for name in kinds.all_kinds():
        secret.bodies[f"api/kinds/{name}/analyses/"] = {"files": [table.pk]}
