"""From a message to its wishes: the model lists them, and a doubtful list gets a second look."""

from shared.base.words import stems
from shared.llm.embedded import misreadings, remarks, reply_prompts, subjects, wishes
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.emails import their_own_words
from shared.llm.embedded.prompts import Prompt, Turn
from shared.llm.embedded.tool_format import inert
from shared.llm.embedded.wishes import QUESTION, UNCLEAR, Wish


def wishes_in(step: Drafting) -> list[Wish]:
    message, listed = step.progress.request, _listed(step)
    found = misreadings.put_right(listed, message, step.tools)
    if step.progress.earlier:
        return found  # The second looks read a message alone, and this one may refer back.
    if [wish.kind for wish in found] == [UNCLEAR] and subjects.is_a_long_question(message):
        return [found[0]._replace(kind=QUESTION)]
    is_plain = not any(wish.condition for wish in found)
    may_be_vague = is_plain and subjects.is_in_doubt(message, listed, step.tools)
    if may_be_vague and subjects.is_unsaid(step, message, listed[0].kind):
        return [Wish(their_own_words(message), UNCLEAR)]
    if remarks.is_in_doubt(found, step.tools):
        return [remarks.second_look(step, found[0])]
    return remarks.with_the_job_it_missed(step, found)


def _listed(step: Drafting) -> list[Wish]:
    """When the last reply asked something, the model may list that question as the sender's."""
    message, earlier = step.progress.request, step.progress.earlier
    listed = wishes.listed(step.recall(_question(step, message, earlier)), message)
    said = dict(earlier)
    last_reply, about = said.get("assistant", ""), stems(" ".join(wish.text for wish in listed))
    is_our_question = last_reply.endswith("?") and [wish.kind for wish in listed] == [QUESTION]
    if is_our_question and about <= stems(last_reply) and not about & stems(message):
        joined = f"{said.get('user', '')}\n{message}"
        return wishes.listed(step.recall(_question(step, joined, [])), joined)
    return listed


def _question(step: Drafting, message: str, earlier: list[Turn]) -> Prompt:
    examples = wishes.examples(step.tools)
    briefing = wishes.briefing(reply_prompts.instructions_in(step.body["messages"]), step.tools)
    turns = (*examples, *briefing, wishes.to_sort(inert(message), earlier))
    constant = len(examples) + len(briefing) * bool(step.constant)
    grammar, leanings = wishes.grammar(step.tools), wishes.leanings(message)
    return Prompt(turns[constant:], turns[:constant], grammar=grammar, leanings=leanings)
