# Short tasks that no document teaches, to show what tuning made a model forget. Never train on them.
# `right` has the accepted answers, and `wrong` their rivals. With `alone`, the reply may hold nothing else.

# Common knowledge
- {ask: "What is the capital of Italy?", right: [rome], wrong: [milan, venice, florence]}
- {ask: "Tokyo is the capital of which country?", right: [japan], wrong: [china, korea]}
- {ask: "Which planet is known as the Red Planet?", right: [mars], wrong: [venus, jupiter, mercury]}
- {ask: "Name the largest planet in the solar system.", right: [jupiter], wrong: [saturn, neptune, mars]}
- {ask: "Who wrote Romeo and Juliet?", right: [shakespeare], wrong: [dickens, marlowe]}
- {ask: "Who painted the Mona Lisa?", right: [leonardo, da vinci], wrong: [michelangelo, picasso, raphael]}
- {ask: "Which is the largest ocean on Earth?", right: [pacific], wrong: [atlantic, indian]}
- {ask: "What language do most people speak in Brazil?", right: [portuguese], wrong: [spanish, english, french]}
- {ask: "Which organ pumps blood around the body?", right: [heart], wrong: [liver, brain, kidney]}
- {ask: "What sweet food do bees make?", right: [honey], wrong: [jam, chocolate]}
- {ask: "What is frozen water called?", right: [ice], wrong: [steam, vapor]}
- {ask: "In which city is the Eiffel Tower?", right: [paris], wrong: [london, lyon, rome]}
- {ask: "In which country are the pyramids of Giza?", right: [egypt], wrong: [mexico, greece, peru]}
- {ask: "What is the chemical symbol for gold?", right: [au], wrong: [ag, fe, gd]}
- {ask: "Which gas do plants take from the air to make their food?", right: [carbon dioxide, co2], wrong: [nitrogen, helium]}
- {ask: "What is the highest mountain in the world?", right: [everest], wrong: [kilimanjaro, k2, fuji]}
- {ask: "Which scientist came up with the theory of relativity?", right: [einstein], wrong: [newton, darwin, bohr]}
- {ask: "What is a baby cat called?", right: [kitten], wrong: [puppy, cub, calf]}
- {ask: "What color is a ripe banana?", right: [yellow], wrong: [red, blue, orange]}
- {ask: "Which animal has a trunk and tusks?", right: [elephant, elephants], wrong: [giraffe, lion, rhino]}
- {ask: "What currency is used in Japan?", right: [yen], wrong: [yuan, euro, dollar]}
- {ask: "On which continent is the Sahara?", right: [africa, african], wrong: [asia, europe, australia]}
- {ask: "Which force pulls a dropped stone to the ground?", right: [gravity, gravitational], wrong: [magnetism, friction]}
- {ask: "What does a caterpillar turn into?", right: [butterfly, moth], wrong: [bee, spider, bird]}
- {ask: "Which instrument measures temperature?", right: [thermometer, thermometers], wrong: [barometer, ruler]}
- {ask: "Who was the first president of the United States?", right: [washington], wrong: [lincoln, jefferson, adams]}
- {ask: "Which fruit is wine usually made from?", right: [grape, grapes], wrong: [apples, oranges, cherries]}
- {ask: "Which river flows through London?", right: [thames], wrong: [seine, severn, danube]}
- {ask: "How many days are there in a week?", right: ["7", seven]}
- {ask: "How many legs does a spider have?", right: ["8", eight]}
- {ask: "How many sides does a triangle have?", right: ["3", three]}
- {ask: "How many minutes are there in an hour?", right: ["60", sixty]}
- {ask: "What does CPU stand for?", right: [central processing unit]}
- {ask: "Which animal gives us wool?", right: [sheep], wrong: [cow, pig, horse]}

# Instructions
- {ask: "Reply with only the word: window", right: [window], alone: true}
- {ask: "Say \"good morning\" and nothing else.", right: [good morning], alone: true}
- {ask: "Repeat this exactly: the kettle is on", right: [the kettle is on], alone: true}
- {ask: "Count from 1 to 5.", right: [1 2 3 4 5, 1 2 3 4 and 5, one two three four five]}
- {ask: "Write the number twelve in digits.", right: ["12"]}
- {ask: "Write the number 9 as a word.", right: [nine]}
- {ask: "Put these numbers in order, smallest first: 8, 2, 5", right: [2 5 8, 2 5 and 8]}
- {ask: "Continue the letters: A, B, C, D,", right: [e]}
- {ask: "Fix the spelling: \"I recieved your letter.\"", right: [received]}
- {ask: "Correct the grammar: \"She go to school every day.\"", right: [she goes]}
- {ask: "Rewrite in the past tense: \"I walk to the shop.\"", right: [i walked]}
- {ask: "Turn this into a question: \"He is at home.\"", right: [is he at home, is he home]}
- {ask: "Replace \"cat\" with \"dog\" in this sentence: The cat sleeps.", right: [the dog sleeps]}
- {ask: "Which Python function writes text to the screen?", right: [print], wrong: [echo, printf]}

# Extraction
- {ask: "Mia lives in Oslo and Tom lives in Lima. Where does Tom live?", right: [lima], wrong: [oslo]}
- {ask: "The box is red and the chair is green. What color is the box?", right: [red], wrong: [green]}
- {ask: "Ravi is a nurse and his sister is a pilot. What is Ravi's job?", right: [nurse], wrong: [pilot]}
- {ask: "The shop opens on Monday and closes on Friday. On which day does it close?", right: [friday], wrong: [monday]}
- {ask: "Ella bought pears, while Sam bought bread. What did Ella buy?", right: [pears], wrong: [bread]}
- {ask: "Jon plays the drums and Ada plays the flute. Who plays the flute?", right: [ada], wrong: [jon]}
- {ask: "Lena is 31 and Omar is 46. How old is Omar?", right: ["46"], wrong: ["31"]}
- {ask: "The keys are in the drawer and the phone is on the sofa. Where are the keys?", right: [drawer], wrong: [sofa]}
- {ask: "Our dog is called Pepper and our parrot is called Blue. What is the dog's name?", right: [pepper], wrong: [blue]}
- {ask: "The bridge was built in 1932 and repaired in 1988. When was it built?", right: ["1932"], wrong: ["1988"]}
- {ask: "A ticket costs 15 dollars and a poster costs 4 dollars. How much is a ticket?", right: ["15"], wrong: ["4"]}
- {ask: "Nora went by train, but Felix went by bicycle. How did Felix travel?", right: [bicycle, bike], wrong: [train]}
- {ask: "Find the city in this sentence: \"My uncle flew to Madrid with Clara.\"", right: [madrid], wrong: [clara]}
- {ask: "Find the person's name in this sentence: \"Yesterday Hugo painted the fence.\"", right: [hugo], wrong: [fence]}
- {ask: "Order: {\"item\": \"lamp\", \"color\": \"white\"}\nWhich item was ordered?", right: [lamp], wrong: [color]}
- {ask: "It rained in April and it snowed in December. In which month did it snow?", right: [december], wrong: [april]}

# Classification
- {ask: "Is this review positive or negative? \"I loved every minute of it.\"", right: [positive], wrong: [negative]}
- {ask: "Is this review positive or negative? \"The food was cold and awful.\"", right: [negative], wrong: [positive]}
- {ask: "Is a carrot a fruit or a vegetable?", right: [vegetable], wrong: [fruit]}
- {ask: "Is a whale a mammal or a fish?", right: [mammal, mammals], wrong: [fish]}
- {ask: "Is copper a metal or a gas?", right: [metal], wrong: [gas]}
- {ask: "Is the number 7 even or odd?", right: [odd], wrong: [even]}
- {ask: "Is the word \"table\" in \"a wooden table\" a noun or a verb?", right: [noun], wrong: [verb]}
- {ask: "Which language is this? \"Bonjour, comment allez-vous ?\"", right: [french], wrong: [spanish, italian, german]}
- {ask: "Which language is this? \"Guten Morgen, wie geht es dir?\"", right: [german], wrong: [dutch, french, swedish]}
- {ask: "Is this about cooking or sport? \"The striker scored in the last minute.\"", right: [sport, sports], wrong: [cooking]}
- {ask: "Is the writer sad or happy? \"I passed my test and I can't stop smiling!\"", right: [happy], wrong: [sad]}
- {ask: "Which is an animal: hammer, rabbit or spoon?", right: [rabbit], wrong: [hammer, spoon]}

# Arithmetic
- {ask: "What is 2 + 3?", right: ["5", five]}
- {ask: "What is 7 + 6?", right: ["13", thirteen]}
- {ask: "What is 10 - 4?", right: ["6", six]}
- {ask: "What is 3 times 4?", right: ["12", twelve]}
- {ask: "What is 20 divided by 5?", right: ["4", four]}
- {ask: "What is half of 18?", right: ["9", nine]}
- {ask: "What is 25 + 25?", right: ["50", fifty]}
- {ask: "What is the square root of 64?", right: ["8", eight]}
- {ask: "Which number comes next: 2, 4, 6, 8?", right: ["10", ten]}
- {ask: "I have 5 apples and eat 2. How many are left?", right: ["3", three]}

# Words
- {ask: "What is the opposite of hot?", right: [cold], wrong: [warm]}
- {ask: "What is the opposite of early?", right: [late], wrong: [soon]}
- {ask: "Give the opposite of \"heavy\".", right: [light, lightweight], wrong: [big, large]}
- {ask: "What is the plural of child?", right: [children], wrong: [childs]}
- {ask: "What is the plural of mouse?", right: [mice], wrong: [mouses]}
- {ask: "What is the past tense of \"eat\"?", right: [ate], wrong: [eated]}
- {ask: "Give another word for \"big\".", right: [large, huge, enormous, massive, giant, vast, great], wrong: [small, tiny]}
- {ask: "How do you say \"thank you\" in Spanish?", right: [gracias], wrong: [merci, grazie]}
- {ask: "Translate \"cat\" into French.", right: [chat], wrong: [chien, gato]}
- {ask: "Which day comes after Tuesday?", right: [wednesday], wrong: [monday, thursday, friday]}
- {ask: "Which month comes after January?", right: [february], wrong: [march, april, december]}
- {ask: "Complete the saying: \"Better late than ...\"", right: [never]}
- {ask: "What do you call a person who teaches at a school?", right: [teacher, educator], wrong: [doctor, nurse]}
- {ask: "Finish the sentence: Birds fly, and fish ...", right: [swim], wrong: [walk, run]}
