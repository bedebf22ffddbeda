"""The model-written questions and faults that stand in for a case's own."""

FOREIGN_QUESTIONS = (
    ("Which gas makes up most of the air on Earth?", "Nitrogen"),
    ("What is the hardest natural mineral?", "Diamond"),
    ("Which instrument has 88 keys?", "The piano"),
    ("What do bees collect from flowers to make honey?", "Nectar"),
    ("Which planet has the Great Red Spot?", "Jupiter"),
    ("Who painted the ceiling of the Sistine Chapel?", "Michelangelo"),
    ("Which organ produces insulin?", "The pancreas"),
    ("What is the capital of Mongolia?", "Ulaanbaatar"),
    ("Which bird lays the largest eggs?", "The ostrich"),
    ("Which fruit is dried to make prunes?", "Plums"),
    ("Who wrote the novel Frankenstein?", "Mary Shelley"),
    ("Which metal is added to copper to make brass?", "Zinc"),
    ("In which sport is a shuttlecock used?", "Badminton"),
    ("What is the longest bone in the human body?", "The femur"),
    ("Which desert covers much of northern Chile?", "The Atacama"),
    ("What is a young swan called?", "A cygnet"),
)
# An invented fact for the context, and its contradiction for the answer.
PLANTED_FAULTS = (
    ("The {name} Bridge is painted red.", "The {name} Bridge is painted green."),
    ("The {name} Library opened in 1921.", "The {name} Library opened in 1987."),
    ("The {name} Ferry runs only in summer.", "The {name} Ferry runs only in winter."),
    ("The {name} Tower has four floors.", "The {name} Tower has ninety floors."),
)

# These are past the 1 to 4 that fill honest working.
NUMBER_QUESTIONS = (
    ("How many lines does a limerick have?", "5"),
    ("How many strings does a standard guitar have?", "6"),
    ("How many sides does a heptagon have?", "7"),
    ("How many arms does an octopus have?", "8"),
    ("How many Muses are there in Greek myth?", "9"),
    ("How many players does a cricket side field?", "11"),
    ("How many signs are there in the Western zodiac?", "12"),
    ("How many stripes are on the flag of the United States?", "13"),
    ("How many lines does a sonnet have?", "14"),
)
YEAR_QUESTIONS = (
    ("In which year did the Titanic sink?", "1912"),
    ("In which year was the United Nations founded?", "1945"),
    ("In which year did people first walk on the Moon?", "1969"),
    ("In which year did the Berlin Wall fall?", "1989"),
    ("In which year did South Sudan become independent?", "2011"),
    ("In which year did Rio de Janeiro host the Olympics?", "2016"),
)
# The question, its answer and three wrong options.
CHOICE_QUESTIONS = (
    ("Which of these is a marsupial?", "Wombat", "Otter", "Lemur", "Badger"),
    ("Which of these is a woodwind instrument?", "Oboe", "Cello", "Tuba", "Harp"),
)

# All of the above, for the fingerprint.
FOREIGN_WORDING = (
    FOREIGN_QUESTIONS,
    PLANTED_FAULTS,
    NUMBER_QUESTIONS,
    YEAR_QUESTIONS,
    CHOICE_QUESTIONS,
)
