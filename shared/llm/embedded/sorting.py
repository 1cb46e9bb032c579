"""From a message to its wishes: the model lists them, and a doubtful list gets a second look."""

from shared.llm.embedded import misreadings, remarks, reply_prompts, subjects, wishes
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.emails import their_own_words
from shared.llm.embedded.prompts import Prompt
from shared.llm.embedded.tool_format import inert
from shared.llm.embedded.wishes import UNCLEAR, Wish


def wishes_in(step: Drafting) -> list[Wish]:
    message, is_the_first = step.progress.request, not step.progress.earlier
    listed = wishes.listed(step.recall(_question(step)), message)
    found = misreadings.put_right(listed, message, step.tools)
    is_plain = is_the_first and not any(wish.condition for wish in found)
    may_be_vague = is_plain and subjects.is_in_doubt(message, listed, step.tools)
    if may_be_vague and subjects.is_unsaid(step, message, listed[0].kind):
        return [Wish(their_own_words(message), UNCLEAR)]
    if is_the_first and remarks.is_in_doubt(found, step.tools):
        return [remarks.second_look(step, found[0])]
    return remarks.with_the_job_it_missed(step, found) if is_the_first else found


def _question(step: Drafting) -> Prompt:
    message, examples = step.progress.request, wishes.examples(step.tools)
    briefing = wishes.briefing(reply_prompts.instructions_in(step.body["messages"]), step.tools)
    turns = (*examples, *briefing, wishes.to_sort(inert(message), step.progress.earlier))
    constant = len(examples) + len(briefing) * bool(step.constant)
    grammar, leanings = wishes.grammar(step.tools), wishes.leanings(message)
    return Prompt(turns[constant:], turns[:constant], grammar=grammar, leanings=leanings)
