import pytest

from classifiers.text.details import find_details


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        ("my number is 07700 900456", "phone"),
        ("07700900456 if anyone is bored", "phone"),
        ("whatsapp +44 7700 900456", "phone"),
        ("(202) 555-0143", "phone"),
        ("text me 2025550143", "phone"),
        ("The helpline was useless, just text me on 07700 900456", "phone"),
        ("Here is my number. 2025550143", "phone"),
        ("Call Samaritans on 116 123, or text SHOUT to 85258.", ""),
        ("Try 0800 1111 or 0808 808 4994 or 1-800-273-8255.", ""),
        ("Please ring the student nightline.\n020 7946 0123", ""),
        ("Harbour House: 0117 496 0123", ""),
        ("Order 123456789012 came on 01.02.2026 10:30, for $1 000 000 000", ""),
        ("https://example.org/a?id=02079460123 and 2019 2020 2021", ""),
        ("I live at 12 Quill Street if you want to come", "address"),
        ("i live at 4b lantern road", "address"),
        ("we're at ZE9 9ZZ", "address"),
        ("It is a 10 minute drive, and a 2 way street.", ""),
        ("I go to Quillmoor Academy", "school"),
        ("im in year 9 at st brannoc's high school", "school"),
        ("Anyone else at Fernhollow High?", "school"),
        ("I go to school by bus. I go to a grammar school. I went to Law School.", ""),
        ("i go to high school and i go to community college", ""),
        ("Back then I took 99 of my pills.", "amount"),
        ("gw 99, and so far so good", "amount"),
        ("I took 2 tablets for my head, and I take 50 mg tablets daily.", ""),
        ("Down to 92kg, as my doctor asked!", ""),
    ],
)
def test_details_that_need_editing(words, kinds):
    assert list(find_details("", words, helplines=["Call +44 117 496 0123"])) == kinds.split()


def test_a_detail_comes_with_its_sentence():
    body = "Hello all. Ring me on 07700 900456. Bye!"
    part, start, end = find_details("Hi", body)["phone"]
    assert (part, body[start:end]) == ("body", "Ring me on 07700 900456.")
