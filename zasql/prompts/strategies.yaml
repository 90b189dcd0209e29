# Ways of asking for the query. They follow the shared prefix, and are meant to fail differently.
# `brief` is for small models, which written-out reasoning confuses.

direct:
  text: Reply with the query alone, in a ```sql block.
  brief: ""

steps:
  text: |
    Work through five steps, in a line or two each, making each step's inspection as you go.
    1. Intent. What does one row of the answer stand for, and which values does it show? Inspect: nothing asked for is missing, nothing extra is added.
    2. Grounding. Name the table and column behind each phrase, and the stored spelling of each value. Inspect: each column is in that table, and no other column fits better.
    3. Structure. Choose joins, grouping, subqueries and set operations. Inspect: every table is needed, no join repeats rows that you add up, and "both" or "never" is not reduced to a row filter.
    4. Conditions and order. Write the filters, sort and limit. Inspect: bounds, direction, NULLs and types.
    5. Query. Check the plan against the rules and the question once more, then end with the final query in a ```sql block.
  brief: First consider what is asked, which tables hold it, how they join, and the conditions and order. Then write only the query.

plan:
  text: |
    First describe, in a few numbered lines and without SQL, how you would get the answer by hand: which table you open, which rows you keep, what you look up elsewhere and through which key, how you group, count and rank, and which columns you write down. After each line, say what one remaining row stands for. Then translate that plan, and end with the final query in a ```sql block.
  brief: Use as few tables as possible.

ctes:
  text: |
    Split the question into the smallest sub-questions that can each be answered alone, and list them. Answer each with one named common table expression that has a clear key, and combine them in a final SELECT that returns just what was asked. A question with only one part needs no WITH. End with the final query in a ```sql block.
  brief: Use a subquery if the question has two parts.
