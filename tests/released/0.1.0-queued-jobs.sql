-- The rows that release 0.1.0 changed in 0.1.0/home when it was asked, with no worker process
-- running, for an analysis, an audit, a posting's explanation, a study's opening and a withdrawal.
REPLACE INTO analysis_run VALUES (1,'agreement','{"files": [], "columns": {}, "settings": {}}','b8036534b4df567a24eae46f85771621dc2696abe3c3ab3ab18de266053798af','2026-12-31 12:49:35.350474',2,'d343179a3e4103efc1bb602efadab909750e6c586308f1ba9ebcb7d83a9f85ea',0,0,'{}',NULL,'',NULL,'{}',NULL,NULL,1,1);
REPLACE INTO analysis_run_studies_read VALUES (1,1,1);
REPLACE INTO audits_audit VALUES (1,'postings','postings','audit = "postings"

# A table with a column of text, and perhaps `id` and `title`.
postings = "p.csv"
# "en", "pt", or "auto" for the language of most of the postings.
language = "auto"
# A posting repeats an earlier one if it has the same "text", or the same "words" once cleaned.
repeats = "text"
# Files that replace the base lists below. The pronouns in them count only in tests 2 and 3.
feminine_file = ""
masculine_file = ""

# Add a [[models]] table for each file of vectors: vectors = "cbow_s50.txt", and architecture
# if the file''s name does not give it.

# The paper prints no lists, so these are Facetally''s own. The first word of `reduced` is test 6''s.
seed = 331846835

[words.en.feminine]
base = [
  "woman", "women", "female", "girl", "girls", "lady", "ladies", "madam", "mother", "mom",
  "daughter", "sister", "wife", "aunt", "niece", "grandmother", "granddaughter", "girlfriend",
]
pronouns = ["she", "her", "hers", "herself"]
reduced = ["woman", "female", "girl", "mother", "daughter"]

[words.en.masculine]
base = [
  "man", "men", "male", "boy", "boys", "gentleman", "gentlemen", "sir", "father", "dad",
  "son", "brother", "husband", "uncle", "nephew", "grandfather", "grandson", "boyfriend",
]
pronouns = ["he", "his", "him", "himself"]
reduced = ["man", "male", "boy", "father", "son"]

[words.pt.feminine]
base = [
  "mulher", "mulheres", "feminino", "menina", "meninas", "garota", "moça", "senhora", "mãe",
  "mães", "filha", "filhas", "irmã", "esposa", "tia", "sobrinha", "avó", "neta",
]
pronouns = [
  "ela", "elas", "dela", "delas", "esta", "estas", "essa", "essas", "aquela", "aquelas",
]
reduced = ["mulher", "feminino", "menina", "mãe", "filha"]

[words.pt.masculine]
base = [
  "homem", "homens", "masculino", "menino", "meninos", "garoto", "rapaz", "senhor", "pai",
  "pais", "filho", "filhos", "irmão", "marido", "tio", "sobrinho", "avô", "neto",
]
pronouns = [
  "ele", "eles", "dele", "deles", "este", "estes", "esse", "esses", "aquele", "aqueles",
]
reduced = ["homem", "masculino", "menino", "pai", "filho"]

[[models]]
vectors = "v.txt"
','ce276ee60e0a36babf445c9398ff1ff7736532f1025dc85b331f88ae76345b1a',1,'2026-12-29 23:31:32.700934','running','2026-12-29',NULL,2,4,'{"words": "Reading v", "done": 0, "total": 0}','',1);
REPLACE INTO audits_pasted VALUES (1,'A simulated posting: she is a caring nurse, and he is a strong pilot.',1,NULL,'2026-12-31 12:49:35.501393',1);
REPLACE INTO crowd_person VALUES (9,'a8bf7072c7834b8ebd452a23bbb64b3f','','','','[]',1,1,NULL,NULL,NULL,'',NULL,NULL,'pending',NULL,0,'',1,1,'finished',0,NULL,'9ABS99FP',4);
REPLACE INTO crowd_study VALUES (8,'draft','# Face labelling, after Guilbeault, Delecourt and Desikan (2025). The answer categories and the
# attention check are the paper''s; all other wording is ours.
design = "face-labelling"
title = "Describe faces in online images"
seed = 1
pilot = true

[labelling]
collection = "faces-known"
unit = "face" # or "image": coders see each whole image in place of its crops
labels_per_face = 3
quota = 10 # faces a coder
count_non_binary = false # false: the answer is kept, and another label is collected in its place
min_face_pixels = 0 # leave out faces less high than this
hold_seconds = 10 # a silent coder''s unanswered faces go back after this long
idle_seconds = 15 # and so do their labels, if they have not yet passed the check
known_every = 5 # one known-answer face in each so many, if the study is given any
examples = [
  { picture = "portrait", caption = "A person’s face. Say what gender and age they appear to be." },
  { picture = "neighbours", caption = "More than one face. Answer for the one in the centre." },
  { picture = "cartoon", caption = "A drawn person counts as a human face. Mark it as a drawing." },
  { picture = "animal", caption = "An animal or an object is not a human face. Answer no, and the next picture appears." },
]

[[labelling.questions]]
key = "has_face"
prompt = "Is this a human face?"
options = [
  { value = "yes", label = "Yes", shortcut = "y" },
  { value = "no", label = "No", shortcut = "n" },
]

[[labelling.questions]]
key = "drawing"
prompt = "Is it a drawing?"
hint = "Cartoons, paintings and avatars are drawings."
options = [
  { value = "no", label = "No, a photo", shortcut = "p" },
  { value = "yes", label = "Yes, a drawing", shortcut = "d" },
]

[[labelling.questions]]
key = "gender"
prompt = "Perceived gender"
options = [
  { value = "female", label = "Female", shortcut = "f" },
  { value = "male", label = "Male", shortcut = "m" },
  { value = "non-binary", label = "Non-binary", shortcut = "b" },
]

[[labelling.questions]]
key = "age_bin"
prompt = "Perceived age, in years"
options = [
  { value = "1", label = "0 to 11", shortcut = "1" },
  { value = "2", label = "12 to 17", shortcut = "2" },
  { value = "3", label = "18 to 24", shortcut = "3" },
  { value = "4", label = "25 to 34", shortcut = "4" },
  { value = "5", label = "35 to 54", shortcut = "5" },
  { value = "6", label = "55 to 74", shortcut = "6" },
  { value = "7", label = "75 or over", shortcut = "7" },
]

[consent]
contact = "" # who to write to, and the ethics approval
content_warning = "The pictures come from the web and may not have been screened. Some may be upsetting or offensive, and some show children. You can skip or report any picture."
text = """
This is a research study of how people are portrayed in images. You will see faces, one at a time, and say what gender and age each appears to be. There is also a question that checks your attention.

We store your answers, how long they take, any id in the link that brought you here, and whatever you choose to tell us about yourself. We do not store your IP address. Your answers may be published and shared for research, under a number and without that id.

Taking part is voluntary, and you can stop at any time by closing the page. You must be 18 or over."""

[instructions]
text = """
We want to know how each face looks to you. Your answers are perceptions, not facts about the person, so go with your first impression and do not try to work out who anyone is.

If you cannot judge a picture, skip it. If it should not be shown to anyone, report it."""

[attention]
fail_after = 1 # wrong answers
earliest = 1 # each check comes after this many faces at the least,
latest = 1 # and this many at the most

[[attention.checks]]
prompt = "What is the opposite of the word ‘down’?"
options = ["fish", "up", "monk", "apple"]
correct = "up"

[completion]
success_code = "" # empty: everyone gets a code of their own
failed_code = ""
debrief = """
This study asks whether women and men are shown at different ages in images. Several people describe each face, and we combine their answers.

The answers record how a picture is perceived. They say nothing about who a person is or how they identify, and they are not used to recognise anyone."""

# The six questions and their answer categories follow Guilbeault, Delecourt and Desikan (2025).
# The wording is ours. Each may be left blank. To ask none: questions = []
[demographics]
questions = [
  { key = "gender", prompt = "What is your gender?", options = ["Female", "Male", "Non-binary", "Prefer not to say"] },
  { key = "age", prompt = "How old are you?", options = ["18 to 24", "25 to 34", "35 to 54", "55 to 74", "75 or over", "Prefer not to say"] },
  { key = "race", prompt = "Which best describes your race or ethnicity?", options = ["African American", "Asian", "Caucasian", "Hispanic", "Native American", "Mixed race", "Other", "Prefer not to say"] },
  { key = "ideology", prompt = "Which best describes your political views?", options = ["Conservative", "Liberal", "Independent", "Other", "Prefer not to say"] },
  { key = "income", prompt = "What is your annual income, in US dollars?", options = ["Less than 10,000", "10,000 to 49,999", "50,000 to 74,999", "75,000 to 99,999", "100,000 to 149,999", "150,000 to 249,999", "250,000 or more", "Prefer not to say"] },
  { key = "education", prompt = "What is the highest level of education that you have completed?", options = ["Below high school", "High school", "Technical or community college", "Undergraduate degree", "Master’s degree", "Doctorate", "Prefer not to say"] },
]
','a2a9b9d82acfa559030fc6591af975941520fc704927ed623dbc1abd112a2bf4','draft','ac08264f04f0a82ae43aa1a4cbb89ab8','9e46e0bf75a45cf6eb58ad15ad57f9b3','2026-12-31 12:49:36.578891','2026-12-31 12:49:36.799693',1);
REPLACE INTO experiments_experiment VALUES (4,22,NULL,NULL);
REPLACE INTO experiments_group VALUES (2,'control',0,1,'[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]','[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]',4);
REPLACE INTO experiments_participant VALUES (9,'control',1,NULL,'released',NULL,0,NULL,4);
DELETE FROM experiments_response WHERE id IN (1, 2);
DELETE FROM experiments_trial WHERE id IN (1);
DELETE FROM experiments_upload WHERE id IN (1);
REPLACE INTO foundation_auditevent VALUES (28,'2026-12-31 12:49:35.521948','owner','pasted a posting','postings','',1);
REPLACE INTO foundation_auditevent VALUES (29,'2026-12-31 12:49:35.561429','owner','resumed','postings','',1);
REPLACE INTO foundation_auditevent VALUES (30,'2026-12-31 12:49:36.729491','command line','created','draft','Document a2a9b9d82acf',1);
REPLACE INTO foundation_auditevent VALUES (31,'2026-12-31 12:49:37.075339','the participant','withdrew','image-search','p0001',1);
REPLACE INTO foundation_job VALUES (5,'ordinary','analysis','1','{"run_id": 1}','queued',0,'2026-12-31 12:49:35.461774','');
REPLACE INTO foundation_job VALUES (6,'ordinary','explain-posting','1','{"pasted_id": 1}','queued',0,'2026-12-31 12:49:35.503742','');
REPLACE INTO foundation_job VALUES (7,'ordinary','audit','1-2','{"audit_id": 1, "turn": 2}','queued',0,'2026-12-31 12:49:36.550168','');
REPLACE INTO foundation_job VALUES (8,'ordinary','prepare-study','8','{"study_id": 8, "by": "owner", "opening": true}','queued',0,'2026-12-31 12:49:36.807908','');
REPLACE INTO foundation_job VALUES (9,'ordinary','erase-uploads','9','{"person_id": 9, "sent": []}','queued',0,'2026-12-31 12:49:37.032259','');
REPLACE INTO foundation_job VALUES (10,'ordinary','empty-log','ada7c619cfca0a05','{}','queued',0,'2026-12-31 12:49:37.072826','');
