classes_overlap: true
case_about: Text
cases_lost: More mistakes
cases_won: Fewer mistakes
cases_worst: The most mistakes
cases_are_texts: true
