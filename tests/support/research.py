"""A small scored forum with patterns that the analyses should find."""

from classifiers.records import Forecast
from tests.support.forum import add, judge, judgement, post

MARKUP = '<a href="//x.example">=up</a>'
DAY = 24 * 60


def plant_forum(store, low="low", up=MARKUP):
    """Six threads in each community: a post, a kind reply, a curt one, and an answer to one."""
    messages, scores = [], {}
    for community in (low, up):
        sad = community == low
        for n in range(6):
            key = f"{community}-{n}"
            start = (n + 6 * sad) * DAY
            words = "I always feel empty and I never sleep" if sad else "We planted a garden today"
            words += " quokka" * (n < 4 and sad) + " zebedee 0123 @wombat" + " again" * n
            turns = [
                (f"asker {key}", None, words),
                (f"kind {key}", 0, "That sounds exhausting because you try so hard."),
                ("zebedee" if n == 0 else f"curt {key}", 0, "Whatever mate."),
                (f"asker {key}", 1 if sad else 2, "Thank you" + " so much" * n),
            ]
            for at, (author, parent, body) in enumerate(turns):
                parent_id = None if parent is None else f"{key}-{parent}"
                place = {"thread": key, "parent": parent_id, "community": community}
                messages.append(post(f"{key}-{at}", start + at, body, author=author, **place))
            forecast = Forecast(-0.1, 0.2, 0.7, 0.2)
            scores |= {
                f"{key}-0": judgement("red" if sad else "green", tone=-0.5 + n / 100),
                f"{key}-1": judgement(reply="specific", tone=0.4, forecast=Forecast(0, 0, 0, 0)),
                f"{key}-2": judgement(reply="unhelpful", tone=0.0, forecast=forecast),
                f"{key}-3": judgement("amber", tone=(0.5 if sad else -0.3) + (n % 2) / 10),
            }
    ids = add(store, *messages, live=False)
    judge(store, {ids[key]: score for key, score in scores.items()})
