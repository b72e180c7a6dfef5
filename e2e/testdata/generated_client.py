"""Runs jobs through a client that has been generated from Trawl's OpenAPI document."""

import sys
import time

from trawl_client import AuthenticatedClient
from trawl_client.api.default import get_job, list_results, scrape, submit_job
from trawl_client.models import Job, JobKind, Problem, Result, Summary

server, token, shop = sys.argv[1:]
client = AuthenticatedClient(base_url=server, token=token)
fields = ["name", "price:number"]

page = scrape.sync(client=client, body=Job(url=shop + "/p/oak-bell", fields=fields))
assert isinstance(page, Result)
print("scrape", page.status, page.data["price"], page.evidence["/price"].text)

job = Job(kind=JobKind.CRAWL, url=shop, include=["/p/**"], limit=3, fields=fields)
job_id = submit_job.sync(client=client, body=job).id
while (summary := get_job.sync(job_id, client=client)).status == "running":
    time.sleep(0.1)
assert isinstance(summary, Summary)
results = list_results.sync(job_id, client=client, format_="json", status="done")
assert all(isinstance(result, Result) for result in results)
print("crawl", summary.status, summary.complete, summary.counts["done"], len(results))

refusal = submit_job.sync(client=client, body=Job())
assert isinstance(refusal, Problem)
print("failure", refusal.error.code, refusal.error.field)
