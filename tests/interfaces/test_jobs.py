import pytest

from benchmarks.jobs import catalogue
from benchmarks.jobs.driver import run_job

QUICK = (catalogue.replace_a_word, catalogue.sign_up, catalogue.remove_a_member, catalogue.move_a_card)


@pytest.mark.parametrize("job", QUICK)
async def test_a_job_is_done_in_few_calls_and_tokens(job, tmp_path):
    outcome = await run_job(job, tmp_path)
    assert outcome.failure is None, "\n".join(outcome.transcript)
    assert len(outcome.transcript) <= 12
    assert outcome.tokens <= 2500
