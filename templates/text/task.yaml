case_about: Reference
cases_lost: A worse answer
cases_won: A better answer
cases_worst: The worst answers
cases_are_texts: true
