task: kiln
tag: mmlu_pr
dataset_path: json
dataset_name: null
dataset_kwargs:
  data_files:
    test: /tmp/fx/output/mcq/mmlubench_kiln.jsonl
test_split: test
output_type: multiple_choice
doc_to_text: '{{question.strip()}}

  A. {{choices[0]}}

  B. {{choices[1]}}

  C. {{choices[2]}}

  D. {{choices[3]}}

  Answer:'
doc_to_choice: '{{choices}}'
doc_to_target: answer
metric_list:
- metric: acc
  aggregation: mean
  higher_is_better: true
